// Uploads: a place to drop them, their progress, and their tags as they arrive.

import { activity } from "../activity.js";
import { fill, h, icon } from "../dom.js";
import { counted, number, sentence } from "../format.js";
import { links } from "../links.js";
import { dropZone } from "../parts/drop-zone.js";
import { tile } from "../parts/tile.js";
import { uploads } from "../uploading.js";

const SHOWN = 120;
const TAGS_SHOWN = 5;

export function uploadPage({ signal }) {
  const zone = dropZone(
    "Drop pictures or folders here",
    "JPEG, PNG, HEIC, RAW and more. Keywords inside the files become your own tags.",
  );
  const summary = h("p", { "aria-live": "polite" });
  const bar = h("progress", { "aria-label": "Uploads" });
  const retry = h("button.button", { onclick: () => uploads.retry() }, "Send the failed again");
  const progress = h("section.progress", {}, h("header", {}, summary, retry), bar);
  const list = h("ul.uploads");
  const cards = new WeakMap();
  let frame = null;

  function cardOf(upload) {
    if (cards.get(upload)?.state !== upload.state)
      cards.set(upload, { state: upload.state, element: card(upload) });
    const { element } = cards.get(upload);
    element.querySelector("progress")?.setAttribute("value", upload.sent);
    return element;
  }

  function draw() {
    frame = null;
    const { all, passedOver } = uploads;
    const {
      waiting = [],
      sending = [],
      queued = [],
      done = [],
      failed = [],
    } = Object.groupBy(all, ({ state }) => state);
    const toSend = waiting.length + sending.length;
    summary.textContent = [
      `${number(done.length)} of ${counted(all.length, "picture")} tagged`,
      toSend && `${number(toSend)} to send`,
      failed.length && `${number(failed.length)} failed`,
      passedOver && `${counted(passedOver, "other file")} passed over`,
      queued.length && whyWaiting(activity.status),
    ]
      .filter(Boolean)
      .join(" · ");
    bar.value = all.length ? (done.length + failed.length + queued.length / 2) / all.length : 1;
    retry.hidden = !failed.length;
    progress.hidden = !all.length && !passedOver;
    zone.classList.toggle("compact", !progress.hidden);
    const shown = [...failed.slice(0, SHOWN), ...[...done, ...queued, ...sending].slice(-SHOWN)].map(cardOf);
    if (shown.length !== list.children.length || shown.some((item, place) => item !== list.children[place]))
      fill(list, shown);
  }

  uploads.addEventListener("change", () => (frame ??= requestAnimationFrame(draw)), { signal });
  draw();
  return {
    title: "Upload",
    element: h("div.page", {}, h("header.heading", {}, h("h1", {}, "Upload")), zone, progress, list),
    changed: draw,
  };
}

function whyWaiting({ method, held_up: heldUp }) {
  if (heldUp) return "tagging is held up: Status tells why";
  return !method && "preparing the model, which takes a minute or two the first time";
}

function card({ file, state, picture, error }) {
  const blank = (content) => h("div.tile.blank", {}, content);
  const tag = ({ word, source }) => h(`a.chip.${source}`, { href: links.word(word) }, word);
  const [cover, note] = {
    sending: () => [blank(icon("upload")), h("progress", { "aria-label": "Sent" })],
    queued: () => [blank(h("span.spinner")), h("small", {}, "Stored, and waiting for its tags")],
    done: () => [
      tile(picture),
      picture.tags.length
        ? h("div.chips", {}, picture.tags.slice(0, TAGS_SHOWN).map(tag))
        : h("small", {}, "No tag is sure enough yet"),
    ],
    failed: () => [blank(icon("warning")), h("small", {}, sentence(error))],
  }[state]();
  return h(`li.${state}`, {}, cover, h("strong", { title: file.name }, file.name), note);
}
