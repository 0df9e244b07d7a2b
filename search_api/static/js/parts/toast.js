// A short message at the foot of the screen, and the undoing that it offers, which Ctrl+Z takes up too.

import { fill, h } from "../dom.js";
import { sentence } from "../format.js";

const SHOWN_MS = 10_000;

const place = document.getElementById("toasts");
/** What this tab has done and can undo, oldest first. */
const deeds = [];
let timer;

export function toast(text, undo) {
  const deed = undo && { text, undo };
  if (deed) deeds.push(deed);
  return show(text, deed);
}

export async function undoLast() {
  if (deeds.length) await takeBack(deeds.at(-1));
}

function show(text, deed) {
  const words = h("span", {}, text);
  fill(place, h("div.toast", {}, words, deed && h("button", { onclick: () => takeBack(deed) }, "Undo")));
  hideLater();
  return {
    isShown: () => words.isConnected,
    update(latest) {
      words.textContent = latest;
      if (deed) deed.text = latest;
      if (words.isConnected) hideLater();
    },
  };
}

function hideLater() {
  clearTimeout(timer);
  timer = setTimeout(() => (place.matches(":hover, :focus-within") ? hideLater() : fill(place)), SHOWN_MS);
}

/** It counts as undone only when the server says so. Until then it stays on offer. */
async function takeBack(deed) {
  if (deed.isUnderWay) return;
  deed.isUnderWay = true;
  show("Undoing…");
  try {
    await deed.undo();
    deeds.splice(deeds.indexOf(deed), 1);
    show(`Undone: ${deed.text}`);
  } catch (error) {
    show(`Not undone. ${sentence(error.message)}`, deed);
  } finally {
    deed.isUnderWay = false;
  }
}

addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.repeat;
  if (!isUndo || !deeds.length || event.target.value) return;
  event.preventDefault();
  undoLast();
});
