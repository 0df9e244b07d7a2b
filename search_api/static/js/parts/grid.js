// Pictures in justified rows. The browser lays out and paints only the rows near the screen.

import { h } from "../dom.js";
import { monthName } from "../format.js";
import { ratio } from "./tile.js";

const CLOSE = "close";

/** `tileOf(picture)` gives a picture's element. With `byMonth`, each month has a heading. */
export function justifiedGrid(tileOf, byMonth) {
  const element = h("div.grid", { onkeydown: moveFocus });
  let pictures = [];
  let drawn = [];
  const sectionOf = ({ close, taken }) => (close ? CLOSE : byMonth && taken.slice(0, 7));

  function draw(latest = pictures) {
    pictures = latest;
    const width = element.clientWidth;
    if (!width) return;
    const room = width / Math.min(220, 80 + width / 8);
    const lines = [...Map.groupBy(pictures, sectionOf)].flatMap(([section, some]) => [
      ...(section ? [{ section }] : []),
      ...rows(some, room),
    ]);
    // Endless scrolling changes only the last row, so all before it stay as they are.
    const firstChange = drawn.findIndex((line, place) => !isSame(line, lines[place]));
    const unchanged = firstChange < 0 ? drawn.length : firstChange;
    const focused = element.contains(document.activeElement) && document.activeElement;
    for (const child of [...element.children].slice(unchanged)) child.remove();
    element.append(...lines.slice(unchanged).map((line) => lineElement(line, tileOf)));
    if (focused) focused.focus({ preventScroll: true });
    drawn = lines;
  }

  new ResizeObserver(() => requestAnimationFrame(() => draw())).observe(element);
  return { element, draw };
}

/** `room` is a row's width over its ideal height. A row ends where it comes closest to that. */
function rows(pictures, room) {
  const all = [{ pictures: [], span: 0, share: 1 }];
  for (const picture of pictures) {
    if (all.at(-1).span + ratio(picture) / 2 > room) all.push({ pictures: [], span: 0, share: 1 });
    all.at(-1).pictures.push(picture);
    all.at(-1).span += ratio(picture);
  }
  all.at(-1).share = Math.min(1, all.at(-1).span / room);
  return all.filter((row) => row.span);
}

function isSame(line, other) {
  if (!line.pictures || !other?.pictures) return Boolean(line.section) && line.section === other?.section;
  const isSameSize = line.share === other.share && line.pictures.length === other.pictures.length;
  return isSameSize && line.pictures.every((picture, place) => picture === other.pictures[place]);
}

function lineElement({ section, pictures, span, share }, tileOf) {
  if (section === CLOSE) return h("h2.divider", {}, "Not matches, but close");
  if (section) return h("h2", {}, monthName(section));
  const row = h("div.row", {}, pictures.map(tileOf));
  Object.assign(row.style, { aspectRatio: span, width: `${100 * share}%` });
  return row;
}

function moveFocus(event) {
  const from = event.target.closest(".tile");
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (!from || !step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const allRows = [...event.currentTarget.querySelectorAll(".row")];
  const row = allRows[allRows.indexOf(from.parentElement) + step];
  const to =
    {
      ArrowLeft: () => from.previousElementSibling ?? row?.lastElementChild,
      ArrowRight: () => from.nextElementSibling ?? row?.firstElementChild,
    }[event.key] ?? (() => row && tileInLine(row, from));
  to()?.querySelector("a").focus();
}

function tileInLine(row, tile) {
  const { left, width } = tile.getBoundingClientRect();
  return [...row.children].findLast((other) => other.getBoundingClientRect().left <= left + width / 2);
}
