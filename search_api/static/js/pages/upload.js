// Uploads: a place to drop them, their progress, and their tags as they arrive.

import { activity } from "../activity.js";
import { fill, h, icon, iconButton } from "../dom.js";
import { counted, number, sentence } from "../format.js";
import { links } from "../links.js";
import { dropZone } from "../parts/drop-zone.js";
import { button, place, stageText } from "../parts/panel.js";
import { tile } from "../parts/tile.js";
import { uploads } from "../uploading.js";

const SHOWN = 120;
const TAGS_SHOWN = 5;
const NAMES_SHOWN = 20;

export function uploadPage({ signal }) {
  const zone = dropZone(
    "Drop pictures or folders here",
    "JPEG, PNG, HEIC, RAW and more. Keywords inside the files become your own tags.",
  );
  const summary = h("p", { "aria-live": "polite" });
  const bar = h("progress", { "aria-label": "Uploads" });
  const retry = button("Send the failed again", () => uploads.retry());
  const clear = button("Clear the list", () => uploads.clear());
  const others = place(() => passedOverList(uploads.passedOver));
  const progress = h(
    "section.progress",
    {},
    h("header", {}, summary, h("div.actions", {}, retry, clear)),
    bar,
    others.element,
  );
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
      known = [],
      failed = [],
    } = Object.groupBy(all, ({ state }) => state);
    const toSend = waiting.length + sending.length;
    summary.textContent = [
      all.length > known.length &&
        `${number(done.length)} of ${counted(all.length - known.length, "picture")} tagged`,
      known.length && `${number(known.length)} already in the library`,
      toSend && `${number(toSend)} to send`,
      failed.length && `${number(failed.length)} failed`,
      passedOver.length && `${counted(passedOver.length, "other file")} passed over`,
      queued.length && whyWaiting(activity.status),
    ]
      .filter(Boolean)
      .join(" · ");
    bar.value = all.length
      ? (done.length + known.length + failed.length + queued.length / 2) / all.length
      : 1;
    retry.hidden = !failed.some(({ canResend }) => canResend);
    clear.hidden = toSend + queued.length > 0;
    others.update(passedOver.length);
    progress.hidden = !all.length && !passedOver.length;
    zone.classList.toggle("compact", !progress.hidden);
    const shown = [
      ...failed.slice(0, SHOWN),
      ...[...known, ...done, ...queued, ...sending].slice(-SHOWN),
    ].map(cardOf);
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

function whyWaiting({ method, progress, held_up: heldUp }) {
  if (heldUp) return "tagging is held up: Status tells why";
  if (progress.length) return stageText(progress[0]);
  return !method && "preparing the model, which takes a minute or two the first time";
}

function passedOverList(files) {
  const kind = ({ name, format }) => {
    if (format) return `${format} is not read`;
    if (/\.(mp4|mov|m4v|avi|mkv|mts|m2ts|3gp|webm|wmv|mpe?g)$/i.test(name)) return "Videos are not tagged";
    return /\.xmp$/i.test(name) ? "Sidecars are read only from a folder that is served" : "Not pictures";
  };
  const line = ([reason, some]) => {
    const names = some.slice(0, NAMES_SHOWN).map(({ name }) => name);
    const rest = some.length > names.length ? ` and ${number(some.length - names.length)} more` : "";
    return h("p", {}, h("small", {}, `${reason}: ${names.join(", ")}${rest}`));
  };
  return [...Map.groupBy(files, kind)].map(line);
}

function card(upload) {
  const { file, state, picture, error } = upload;
  const dismiss = () => iconButton("close", `Dismiss ${file.name}`, () => uploads.dismiss(upload));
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
    known: () => [
      picture.status === "done" ? tile(picture) : blank(icon("check")),
      h("small", {}, "Already in the library"),
    ],
    failed: () => [blank([icon("warning"), dismiss()]), h("small", {}, sentence(error))],
  }[state]();
  return h(`li.${state}`, {}, cover, h("strong", { title: file.name }, file.name), note);
}
