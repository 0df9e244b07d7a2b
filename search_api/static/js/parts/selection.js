// The pictures that are ticked in a feed, and the bar that acts on them all.

import { correct, forget } from "../corrections.js";
import { fill, form, h, icon, iconButton } from "../dom.js";
import { number, quoted } from "../format.js";
import { completing } from "./completion.js";

const COMMON_WORDS = 6;

/** `changed()` is called whenever the ticks differ. */
export function selectionOf(feed, changed) {
  const ids = new Set();
  let anchor = null;
  const pictures = () => feed.pictures.filter(({ id }) => ids.has(id));

  const count = h("strong", { "aria-live": "polite" });
  const common = h("div.chips");
  const { input, element: field } = completing("A tag for them all", (word) => (input.value = word));
  const bar = h(
    "section.selection",
    { "aria-label": "Selection", hidden: true },
    iconButton("close", "Clear the selection", clear),
    count,
    form(
      "form",
      () => apply("add"),
      field,
      h("button.button.primary", {}, "Add"),
      h("button.button", { type: "button", onclick: () => apply("remove") }, "Remove"),
    ),
    common,
    iconButton("delete", "Delete the selection", () => forget(pictures())),
  );

  async function apply(verdict) {
    const word = input.value.trim();
    if (!word) return input.focus();
    await correct(pictures(), verdict, word);
    input.value = "";
  }

  function removable([word, tags]) {
    const onclick = () => correct(pictures(), "remove", word);
    const label = `Remove ${quoted(word)} from the selection`;
    return h(
      "button.chip",
      { onclick, title: label, "aria-label": label },
      word,
      h("small", {}, tags.length),
      icon("close"),
    );
  }

  function draw() {
    const ticked = pictures();
    const byWord = Map.groupBy(
      ticked.flatMap((picture) => picture.tags),
      (tag) => tag.word,
    );
    const commonest = [...byWord].sort((one, other) => other[1].length - one[1].length);
    fill(common, commonest.slice(0, COMMON_WORDS).map(removable));
    count.textContent = `${number(ticked.length)} selected`;
    bar.hidden = !ticked.length;
    changed();
  }

  function toggle(id, isRange) {
    const places = [id, anchor].map((wanted) => feed.pictures.findIndex((picture) => picture.id === wanted));
    if (isRange && !places.includes(-1)) {
      for (const picture of feed.pictures.slice(Math.min(...places), Math.max(...places) + 1))
        ids.add(picture.id);
    } else if (!ids.delete(id)) ids.add(id);
    anchor = id;
    draw();
  }

  function clear() {
    ids.clear();
    anchor = null;
    draw();
  }

  feed.addEventListener("change", draw);
  return {
    bar,
    toggle,
    has: (id) => ids.has(id),
    isEmpty: () => bar.hidden,
    keys: { escape: clear, t: () => input.focus(), delete: () => bar.hidden || forget(pictures()) },
  };
}
