// A feed as an endless grid that can be ticked, and that keeps up with the library.

import { abilities } from "../abilities.js";
import { fill, h, iconButton } from "../dom.js";
import { PAGE } from "../feed.js";
import { listsFeed } from "../trail.js";
import { justifiedGrid } from "./grid.js";
import { selectionOf } from "./selection.js";
import { tile } from "./tile.js";

const AHEAD_PX = 2000;

/** `described(page)` is called with each new first page, and `page` is the first of them. */
export function results(feed, page, { byMonth = false, described }) {
  const tiles = new Map();
  const selection = selectionOf(feed, markTicks);
  const grid = justifiedGrid(tileOf, byMonth);
  const news = h("button.button.primary.news", { hidden: true, onclick: showNews }, "Show what is new");
  const spinner = h("span.spinner");
  const again = h("button.button", { onclick: more }, "Could not load more. Try again");
  const end = h("div.end", {}, spinner);
  const element = h("div.results", {}, selection.bar, news, grid.element, end);
  const nearEnd = new IntersectionObserver(
    (entries) => entries.at(-1).isIntersecting && feed.hasMore && more(),
    {
      rootMargin: `${AHEAD_PX}px`,
    },
  );
  let refreshing = null;

  async function more() {
    fill(end, spinner);
    await feed.more().catch((error) => {
      fill(end, again);
      throw error;
    });
  }

  /** Tiles are made once, so that a new page of hits does not make the others blink. */
  function tileOf(picture) {
    const look = JSON.stringify([picture.width, picture.tags.map((tag) => tag.word)]);
    if (tiles.get(picture.id)?.look !== look) tiles.set(picture.id, { look, element: tickable(picture) });
    return markTick(picture);
  }

  function tickable(picture) {
    const toggle = (event) => {
      event.preventDefault();
      selection.toggle(picture.id, event.shiftKey);
    };
    const item = tile(picture);
    const link = item.querySelector("a");
    link.addEventListener("click", (event) => selection.isEmpty() || toggle(event));
    link.addEventListener("keydown", (event) => event.key === " " && !abilities.read_only && toggle(event));
    item.appendChild(iconButton("check", "Select", toggle, ".tick.writes")).tabIndex = -1;
    return item;
  }

  function markTick(picture) {
    const item = tiles.get(picture.id).element;
    item.lastChild.ariaPressed = String(selection.has(picture));
    return item;
  }

  function markTicks() {
    for (const picture of feed.pictures) if (tiles.has(picture.id)) markTick(picture);
  }

  function draw() {
    grid.draw(feed.pictures);
    end.hidden = !feed.hasMore;
    // Observing anew asks again whether the end is near, which it may be still.
    nearEnd.disconnect();
    nearEnd.observe(end);
  }

  function restart(first) {
    news.hidden = true;
    described(first);
    feed.restart(first);
  }

  async function showNews() {
    const first = await feed.firstPage();
    const most = feed.pictures.length + Math.abs(first.total - feed.total) + PAGE;
    restart(first);
    scrollTo(0, 0);
    await selection.follow(most);
  }

  /** Pictures move by themselves only while nobody is reaching for one. */
  async function refresh() {
    if (again.isConnected) await more();
    await feed.catchUp();
    // An example would be sent and encoded again at every change.
    if (feed.example) return;
    const first = await feed.firstPage();
    const isInUse = scrollY > 100 || !selection.isEmpty() || grid.element.matches(":hover, :focus-within");
    if (!feed.pictures.length || !(isInUse || feed.startsWith(first))) return restart(first);
    described(first);
    news.hidden = first.total === feed.total;
  }

  async function reach(y) {
    grid.draw();
    while (element.isConnected && feed.hasMore && document.body.scrollHeight < y + innerHeight)
      await feed.more();
  }

  listsFeed(grid.element, feed);
  feed.addEventListener("change", draw);
  restart(page);
  const changed = () => (refreshing = Promise.allSettled([refreshing]).then(refresh));
  return { element, view: { keep: true, reach, changed, keys: abilities.read_only ? {} : selection.keys } };
}
