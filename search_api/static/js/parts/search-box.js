// The search field at the top of every view.

import { get } from "../api.js";
import { form, icon, iconButton } from "../dom.js";
import { chooseFiles } from "../dropping.js";
import { links, term } from "../links.js";
import { go, isShortcut } from "../router.js";
import { completing } from "./completion.js";

const LAST_WORDS = /(?<=^-?|\s-?)[^\s:"|-][^\s:"]*(?: [^\s:"|-][^\s:"]*){0,2}$/;
const OPEN_QUOTE = /(?<=^-?|\s-?)["“„][^"“”]+$/;

/** The pictures that were chosen as examples, by name. They last until the page is loaded again. */
export const examples = new Map();

export function chooseExample() {
  chooseFiles({}, ([file]) => {
    examples.set(file.name, file);
    go(links.search("", file.name));
  });
}

export function searchBox() {
  let offers = [];

  function search(query) {
    const kept = new URLSearchParams(location.pathname === "/search" ? location.search : "");
    go(links.search(query.trim(), kept.get("example"), kept.get("sort")));
  }

  async function offersFor(text, limit) {
    const found = await completions(text, limit);
    if (text === input.value) offers = found;
    return found;
  }

  const complete = (word) => search(offers.find(({ value }) => value === word)?.query ?? term(word));
  const { input, element } = completing("Search your pictures", complete, (text) => text, offersFor);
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

/** What the last words may lead to, each with the whole query: `swimming p` offers "swimming pool" first. */
async function completions(text, limit) {
  const words = text.match(LAST_WORDS)?.[0].split(" ") ?? [];
  const open = text.match(OPEN_QUOTE)?.[0];
  const endings = open ? [open] : words.map((_, place) => words.slice(place).join(" "));
  const offered = async (ending) => {
    const prefix = ending.replace(/^["“„]/, "");
    const found = await get("/api/words", { prefix, limit, places: true, people: true });
    return found.words.map((word) => ({ ...word, query: text.slice(0, -ending.length) + term(word.value) }));
  };
  const found = (await Promise.all(endings.map(offered))).flat();
  const isFirst = (offer, place) => found.findIndex(({ value }) => value === offer.value) === place;
  return found.filter(isFirst).slice(0, limit);
}
