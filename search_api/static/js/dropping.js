// Files that a person drops, pastes or chooses.

import { abilities } from "./abilities.js";
import { h } from "./dom.js";

/** The server's own rule for other programs' thumbnails, caches and wastebaskets. */
const LITTER = new RegExp(abilities.litter, "i");

export function acceptDrops(received) {
  const veil = h("div.veil", { hidden: true }, "Drop pictures or folders to add them");
  document.body.append(veil);
  // A thumbnail that is dragged within the page counts as a file too.
  let isOurs = false;
  addEventListener("dragstart", () => (isOurs = true));
  addEventListener("dragend", () => (isOurs = false));
  const bringsFiles = (event) => !isOurs && event.dataTransfer.types.includes("Files");

  const welcome = (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    veil.hidden = false;
  };
  addEventListener("dragenter", welcome);
  addEventListener("dragover", welcome);
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || (veil.hidden = true));
  addEventListener("drop", async (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    veil.hidden = true;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => filesIn(item.webkitGetAsEntry()) ?? item.getAsFile());
    received((await Promise.all(found)).flat());
  });
  // Text from a word processor or a spreadsheet comes with a picture of itself.
  addEventListener("paste", ({ target, clipboardData: { files, types } }) => {
    const isText = target.closest("input") || types.includes("text/rtf");
    if (files.length && !isText) received([...files]);
  });
}

/** Opens the system's dialog. `attributes` are those of a file input. */
export function chooseFiles(attributes, received) {
  const onchange = () => input.files.length && received([...input.files].filter(isOutsideLitter));
  const input = h("input", { type: "file", onchange, ...attributes });
  input.click();
}

function isOutsideLitter({ webkitRelativePath: path }) {
  const names = path.split("/");
  return !names.some((_, last) => last > 0 && LITTER.test(`/${names.slice(0, last + 1).join("/")}`));
}

function filesIn(entry) {
  if (!entry) return null;
  return entry.isFile ? new Promise((resolve, reject) => entry.file(resolve, reject)) : filesUnder(entry);
}

async function filesUnder(folder) {
  const reader = folder.createReader();
  const read = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const files = [];
  // A reader gives a hundred entries at a time.
  for (let entries; (entries = await read()).length;) {
    const wanted = entries.filter((entry) => !LITTER.test(entry.fullPath));
    files.push(await Promise.all(wanted.map(filesIn)));
  }
  return files.flat(2);
}
