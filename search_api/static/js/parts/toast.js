// A short message at the foot of the screen. Ctrl+Z takes up its offer to undo.

import { fill, h } from "../dom.js";

const SHOWN_MS = 8000;

const place = document.getElementById("toasts");
let timer;

export function toast(text, undo) {
  const onclick = () => {
    fill(place);
    return undo();
  };
  fill(place, h("div.toast", {}, h("span", {}, text), undo && h("button", { onclick }, "Undo")));
  clearTimeout(timer);
  timer = setTimeout(() => fill(place), SHOWN_MS);
}

addEventListener("keydown", (event) => {
  const button = place.querySelector("button");
  if (!button || event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.target.value) return;
  event.preventDefault();
  button.click();
});
