// The search field at the top of every view.

import { form, icon, iconButton } from "../dom.js";
import { chooseFiles } from "../dropping.js";
import { links, term } from "../links.js";
import { go, isShortcut } from "../router.js";
import { completing } from "./completion.js";

const LAST_WORD = /(?<=^-?|\s-?)[^\s:"-][^\s:"]*$/;

/** The pictures that were chosen as examples, by name. They last until the page is loaded again. */
export const examples = new Map();

export function chooseExample() {
  chooseFiles({}, ([file]) => {
    examples.set(file.name, file);
    go(links.search("", file.name));
  });
}

export function searchBox() {
  const search = (query) => go(links.search(query.trim()));
  const complete = (word) => search(input.value.replace(LAST_WORD, () => term(word)));
  const { input, element } = completing(
    "Search your pictures",
    complete,
    (text) => text.match(LAST_WORD)?.[0],
  );
  input.enterKeyHint = "search";

  addEventListener("navigated", () => {
    const query = location.pathname === "/search" && new URLSearchParams(location.search).get("q");
    // The first view may arrive after the person has begun to type.
    if (query || document.activeElement !== input) input.value = query || "";
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || !isShortcut(event)) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  const byExample = iconButton("camera", "Search by an example picture", chooseExample);
  return form("form.search-box", () => search(input.value), icon("search"), element, byExample);
}
