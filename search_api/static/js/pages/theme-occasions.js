// Occasions: all of them, newest first, and the pictures of one.

import { fill, h, whenNear } from "../dom.js";
import { Feed } from "../feed.js";
import { counted } from "../format.js";
import { links } from "../links.js";
import { results } from "../parts/results.js";
import { occasionCard } from "../parts/theme-cards.js";
import { themeApi } from "../theme-api.js";
import { crumbs } from "./theme.js";

const AT_ONCE = 30;

export async function occasionsPage() {
  const cards = h("div.cards");
  const count = h("p.muted");
  const end = h("div");

  async function more() {
    const { total, occasions } = await themeApi.occasions(cards.children.length, AT_ONCE);
    count.textContent = counted(total, "occasion");
    cards.append(...occasions.map(occasionCard));
    if (occasions.length && cards.children.length < total) whenNear(end, more);
  }

  await more();
  const heading = h("header.heading", {}, h("h1", {}, "Occasions"), count);
  return { title: "Occasions", element: h("div.page", {}, crumbs([]), heading, cards, end), keep: true };
}

export async function occasionPage(at, signal) {
  const { title, query } = await themeApi.occasion(at);
  const feed = new Feed(query, undefined, signal);
  const count = h("p.muted");
  const described = ({ total }) => fill(count, counted(total, "picture"));
  const { element: grid, view } = results(feed, await feed.firstPage(), { described });
  const name = h("h1", {}, title);
  const heading = h(
    "header.heading",
    {},
    name,
    count,
    h("a", { href: links.search(query) }, "Search within"),
  );

  async function changed() {
    await view.changed();
    name.textContent = (await themeApi.occasion(at).catch(() => ({ title }))).title;
  }

  const element = h("div.page", {}, crumbs([["/themes?occasions", "Occasions"]]), heading, grid);
  return { ...view, title, element, changed };
}
