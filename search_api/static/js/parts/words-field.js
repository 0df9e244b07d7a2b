// A field for several words: `a, b; c` is three, and `"Washington, D.C."` one.

import { completing } from "./completion.js";

const LAST = /[^,;，、]*$/;

export function typedWords(text) {
  const parts = text.match(/\s*"[^"]+"\s*(?=[,;，、]|$)|[^,;，、]+/g) ?? [];
  return parts.map((part) => part.trim().replace(/^"(.+)"$/, "$1")).filter(Boolean);
}

export function asTyped(word) {
  return typedWords(word).length > 1 ? `"${word}"` : word;
}

/** It completes the last word, and calls `completed()` when an offer has been taken. */
export function wordsField(label, completed = () => {}) {
  function take(word) {
    const earlier = field.input.value.replace(LAST, "");
    field.input.value = earlier + (earlier && " ") + asTyped(word);
    completed();
  }
  const field = completing(label, take, (text) => text.match(LAST)[0].trim());
  return field;
}
