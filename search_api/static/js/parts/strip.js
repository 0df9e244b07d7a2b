// The ways on from a picture: rows of related pictures that scroll sideways.

import { fill, h, icon, iconButton, whenNear } from "../dom.js";
import { links } from "../links.js";
import { themeApi } from "../theme-api.js";
import { occasionLink, themeChips } from "./theme-cards.js";
import { tile } from "./tile.js";

const ICONS = { occasion: "camera", theme: "themes", alike: "pictures" };

export function relatedStrips({ id, status, themes }) {
  const element = h("div");
  if (status !== "done") return element;
  whenNear(element, async () => {
    const strips = await themeApi.strips(id);
    // A theme whose pictures are all in earlier strips has none of its own, and is still a way on.
    const others = themes.filter((theme) => !strips.some((each) => each.theme === theme.id));
    const chips = themeChips(others.map((theme) => ({ id: theme.id, title: theme.label })));
    fill(
      element,
      strips.map(strip),
      others.length > 0 && h("section.also", {}, h("h2", {}, "Also in"), chips),
    );
    for (const row of element.querySelectorAll(".reel"))
      row.parentNode.querySelector(".arrows").hidden = row.scrollWidth <= row.clientWidth;
  });
  return element;
}

function strip({ kind, title, query, theme, hits }) {
  const href = {
    occasion: () => occasionLink(query.match(/taken:(.*)\.\./)[1]),
    theme: () => links.theme(theme),
    alike: () => links.search(query),
  }[kind]();
  const row = h(
    "div.reel",
    {},
    hits.map((picture) => tile(picture)),
  );
  const turn = (step) => () => row.scrollBy({ left: step * 0.8 * row.clientWidth, behavior: "smooth" });
  const arrows = h(
    "div.arrows",
    {},
    iconButton("left", "Earlier", turn(-1)),
    iconButton("right", "Further", turn(1)),
  );
  const heading = h("h2", {}, icon(ICONS[kind]), h("a", { href, dir: "auto" }, title));
  return h("section.strip", {}, h("header", {}, heading, arrows), row);
}
