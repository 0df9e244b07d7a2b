// A screenful of suggestions, each with a verdict: yes to begin with, no, or skip.

import { api } from "../api.js";
import { fill, h, icon, iconButton } from "../dom.js";
import { fileName, percent } from "../format.js";
import { isShortcut } from "../router.js";

const CHECKED = { yes: "true", no: "false", skip: "mixed" };
const ICONS = { yes: "check", no: "close", skip: "skip" };
const AROUND_PX = 240;

/** As many as fit without scrolling, so that nothing is accepted unseen. */
export function sheetSize() {
  const columns = Math.max(3, Math.min(8, Math.round(innerWidth / 240)));
  const height = Math.max(140, (0.7 * innerWidth) / columns);
  return { columns, rows: Math.max(2, Math.round((innerHeight - AROUND_PX) / height)) };
}

/** `changed()` is called when a verdict differs, and `confirmed()` for Enter on a picture. */
export function sheet(changed, confirmed) {
  const element = h("div.sheet", { role: "group", "aria-label": "Suggestions", onkeydown });
  /** Each is `{picture, verdict, box}`. */
  let cells = [];
  let columns = 1;
  let current = 0;

  function cellOf({ picture, verdict = "yes" }, place) {
    const image = h("img", { src: api.thumbnail(picture), alt: "" });
    const attributes = {
      role: "checkbox",
      "aria-label": fileName(picture.path),
      tabindex: place ? -1 : 0,
      onfocus: () => (current = place),
      onclick: () => flip(cell, "no"),
      // A long press, on a phone.
      oncontextmenu: (event) => {
        event.preventDefault();
        flip(cell, "skip");
      },
    };
    const cell = { picture, image, box: h("button", attributes) };
    const enlarge = iconButton("enlarge", "Look closer", () => look(picture), ".enlarge");
    enlarge.tabIndex = -1;
    cell.element = h("div.cell", { "data-id": picture.id }, cell.box, enlarge);
    mark(cell, verdict);
    return cell;
  }

  function mark(cell, verdict) {
    cell.verdict = verdict;
    cell.box.ariaChecked = CHECKED[verdict];
    const score = h("span.badge", {}, percent(cell.picture.score));
    fill(cell.box, cell.image, h("span.mark", {}, icon(ICONS[verdict])), score);
  }

  function flip(cell, verdict) {
    if (!cell) return;
    mark(cell, cell.verdict === verdict ? "yes" : verdict);
    changed();
  }

  function flipAll() {
    const verdict = cells.some((cell) => cell.verdict === "yes") ? "no" : "yes";
    for (const cell of cells) mark(cell, verdict);
    changed();
  }

  /** The pictures appear together, once they have loaded. */
  async function show(entries, size) {
    const latest = entries.map(cellOf);
    await Promise.allSettled(latest.map(({ image }) => image.decode()));
    const hadFocus = element.contains(document.activeElement);
    [cells, columns, current] = [latest, size.columns, 0];
    element.style.setProperty("--columns", size.columns);
    element.style.setProperty("--rows", size.rows);
    fill(
      element,
      cells.map((cell) => cell.element),
    );
    if (hadFocus) focus();
    changed();
  }

  function focus(place = current) {
    cells[place]?.box.focus({ preventScroll: true });
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || !isShortcut(event)) return;
    event.preventDefault();
    if (!event.repeat) confirmed();
  }

  const move = (step) => () => focus(element.contains(document.activeElement) ? current + step() : current);
  const arrows = {
    arrowleft: move(() => -1),
    arrowright: move(() => 1),
    arrowup: move(() => -columns),
    arrowdown: move(() => columns),
  };
  return {
    element,
    show,
    focus: () => focus(),
    flipAll,
    entries: () => cells.map(({ picture, verdict }) => ({ picture, verdict })),
    repeating: Object.keys(arrows),
    keys: {
      ...arrows,
      x: flipAll,
      s: () => flip(cells[current], "skip"),
      l: () => cells[current] && look(cells[current].picture),
    },
  };
}

function look(picture) {
  const name = fileName(picture.path);
  const close = () => dialog.close();
  const dialog = h(
    "dialog.stage",
    {
      "aria-label": name,
      onclick: close,
      onkeydown: ({ key, repeat }) => key.toLowerCase() === "l" && !repeat && close(),
      onclose: () => dialog.remove(),
    },
    h("img", { src: api.preview(picture), alt: name }),
    iconButton("close", "Close", close, ".leave"),
  );
  document.body.appendChild(dialog).showModal();
}
