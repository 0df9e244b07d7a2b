// A frame around the part of a picture in which the model sees a word.

import { api } from "../api.js";
import { fill, h } from "../dom.js";

/** The element lies over a stage, and takes the shape of the picture in it. */
export function whereIn(id) {
  const element = h("div.where");
  let turn = 0;

  async function show({ width, height }, word) {
    const mine = ++turn;
    fill(element);
    const { box } = word ? await api.where(id, word).catch(() => ({})) : {};
    if (mine !== turn || !box) return;
    const frame = h("div", { role: "img", "aria-label": `Where the model sees ${word}` });
    for (const side of ["left", "top", "width", "height"]) frame.style[side] = `${100 * box[side]}%`;
    element.style.setProperty("--ratio", width / height);
    fill(element, frame);
  }

  return { element, show };
}
