// The pictures that are ticked in a feed, and the bar that acts on them all.

import { changes } from "../changes.js";
import { correct, forget } from "../corrections.js";
import { fill, form, h, icon, iconButton } from "../dom.js";
import { number, quoted } from "../format.js";
import { typedWords, wordsField } from "./words-field.js";

const COMMON_WORDS = 6;
const LOADED_FOR_ALL = 1000;

/** `changed()` is called whenever the ticks differ. */
export function selectionOf(feed, changed) {
  /** The ticked pictures or, when the selection is every match, those that are not. */
  const ids = new Set();
  let isEveryMatch = false;
  let anchor = null;
  const has = ({ id, close }) => (isEveryMatch ? !close && !ids.has(id) : ids.has(id));
  const size = () => (isEveryMatch ? feed.total - ids.size : ids.size);

  const count = h("strong", { "aria-live": "polite" });
  const all = h("button.link", { onclick: selectAll });
  const common = h("div.chips");
  const { input, element: field } = wordsField("Tags for them all");
  const erase = () => (isEveryMatch || !ids.size ? undefined : forget([...ids]));
  const bin = iconButton("delete", "Delete the selection", erase);
  const bar = h(
    "section.selection",
    { "aria-label": "Selection", hidden: true },
    iconButton("close", "Clear the selection", clear),
    h("p.count", {}, count, all),
    form(
      "form",
      () => applyTyped("add"),
      field,
      h("button.button.primary", {}, "Add"),
      h("button.button", { type: "button", onclick: () => applyTyped("remove") }, "Remove"),
    ),
    common,
    iconButton("accept", "Accept the model's tags", () => apply({ accept: true })),
    bin,
  );

  async function apply(request) {
    const query = feed.parameters.q;
    await correct({ query, [isEveryMatch ? "excluding" : "ids"]: [...ids] }, request);
    // The correction may change what matches, and nobody has chosen those pictures.
    if (isEveryMatch) clear();
  }

  async function applyTyped(verdict) {
    const typed = input.value;
    const words = typedWords(typed);
    if (!words.length) return input.focus();
    await apply({ [verdict]: words });
    if (input.value === typed) input.value = "";
  }

  function removable([word, tags]) {
    const label = `Remove ${quoted(word)} from the selection`;
    return h(
      "button.chip",
      { onclick: () => apply({ remove: [word] }), title: label, "aria-label": label },
      word,
      h("small", {}, tags.length),
      icon("close"),
    );
  }

  function draw() {
    // The counts of the pictures that are loaded would say nothing of the others.
    const tags = isEveryMatch ? [] : feed.pictures.filter(has).flatMap((picture) => picture.tags);
    const commonest = [...Map.groupBy(tags, (tag) => tag.word)].sort(
      (one, other) => other[1].length - one[1].length,
    );
    fill(common, commonest.slice(0, COMMON_WORDS).map(removable));
    count.textContent = `${number(size())} selected`;
    all.textContent = `Select all ${number(feed.total)}`;
    all.hidden = size() >= feed.total;
    bin.hidden = isEveryMatch;
    bar.hidden = !size();
    changed();
  }

  async function selectAll() {
    // An example is never stored, so only this page can list its hits.
    const isListed = feed.example || feed.total <= LOADED_FOR_ALL;
    while (isListed && feed.hasMore && !feed.pictures.at(-1).close) await feed.more();
    ids.clear();
    isEveryMatch = !isListed;
    for (const { id, close } of isListed ? feed.pictures : []) if (!close) ids.add(id);
    draw();
  }

  function set(picture, isTicked) {
    if (isEveryMatch && picture.close) return;
    if (isTicked === isEveryMatch) ids.delete(picture.id);
    else ids.add(picture.id);
  }

  function toggle(id, isRange) {
    const places = [id, anchor].map((wanted) => feed.pictures.findIndex((picture) => picture.id === wanted));
    const picture = feed.pictures[places[0]];
    if (isRange && !places.includes(-1))
      for (const each of feed.pictures.slice(Math.min(...places), Math.max(...places) + 1)) set(each, true);
    else set(picture, !has(picture));
    anchor = id;
    draw();
  }

  function clear() {
    ids.clear();
    isEveryMatch = false;
    anchor = null;
    draw();
  }

  const unlisted = () => ids.difference(new Set(feed.pictures.map(({ id }) => id)));

  /** After the feed has restarted: loads it as far as the ticks went, and drops those that have left it. */
  async function follow(most) {
    while (unlisted().size && feed.hasMore && feed.pictures.length < most) await feed.more();
    if (!isEveryMatch) for (const id of unlisted()) ids.delete(id);
    draw();
  }

  function dropGone({ detail }) {
    const gone = [...ids].filter((id) => detail.has(id) && (detail.get(id)?.missing ?? true));
    for (const id of gone) ids.delete(id);
    if (gone.length) draw();
  }

  feed.addEventListener("change", draw);
  changes.addEventListener("pictures", dropGone, { signal: feed.signal });
  return {
    bar,
    toggle,
    follow,
    has,
    isEmpty: () => bar.hidden,
    keys: { escape: clear, t: () => input.focus(), delete: erase, a: selectAll },
  };
}
