// The address of each view, and the terms of the query language.

import { address } from "./api.js";

export const links = {
  search: (query, example, sort) =>
    query || example || sort ? address("/search", { q: query || null, example, sort }) : "/",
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

/** A query whose hits are those of `query` that have a facet's value: exactly as many as the facet counted. */
export function narrowed(query, text) {
  if (!query && /^(theme|taken|folder):/.test(text)) return text;
  const terms = termsOf(query);
  if (/^or$/i.test(terms.at(-1))) terms.pop();
  const closed = (last) =>
    last.replace(/^[^"“„]*"(?:[^"]|"")*$/, '$&"').replace(/^[^"“„]*[“„][^“”]*$/, "$&”");
  return [...terms.map(closed), ...(terms.includes("|") ? [] : ["|"]), text].join(" ");
}

/** How many terms a query has before those that facets added. */
export function ownTerms(query) {
  return [...termsOf(query), "|"].indexOf("|");
}

function termsOf(query) {
  return query.match(/-?(?:[^\s:"“„]+:)?(?:"(?:[^"]|"")*"?|[“„][^“”]*[“”]?)|\S+/g) ?? [];
}
