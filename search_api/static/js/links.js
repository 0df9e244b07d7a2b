// The address of each view, and the terms of the query language.

import { address } from "./api.js";

export const links = {
  search: (query, example) => (query || example ? address("/search", { q: query || null, example }) : "/"),
  word: (word) => links.search(term(word)),
  picture: (id) => `/pictures/${encodeURIComponent(id)}`,
  theme: (id) => `/themes/${encodeURIComponent(id)}`,
  review: (word, query) => address("/review", { word, q: query || null }),
  teach: (word, query) => address("/teach", { word, q: query || null }),
};

/** A word or a filter's value, written so that a query reads it back unchanged. */
export function term(value) {
  const isPlain = /^[\p{L}\p{N}]+$/u.test(value) && value.toLowerCase() !== "or";
  return isPlain ? value : `"${value.replaceAll('"', '""')}"`;
}

export function terms(query) {
  return query.match(/-?(?:[^\s:"]+:)?"(?:[^"]|"")*"?|\S+/g) ?? [];
}

/** `{name, value}` for a term such as `folder:"Day 1"`, and null for any other. */
export function asFilter(text) {
  const [, name, quoted, bare] = text.match(/^([^\s:"-][^\s:"]*):(?:"(.*)"|(.+))$/) ?? [];
  return name ? { name, value: bare ?? quoted.replaceAll('""', '"') } : null;
}
