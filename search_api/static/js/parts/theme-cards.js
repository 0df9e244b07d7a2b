// Themes as a gallery. A card fetches its cover when it comes near the screen.

import { api } from "../api.js";
import { fill, h, whenNear } from "../dom.js";
import { counted } from "../format.js";
import { links, term } from "../links.js";
import { thumbnail } from "./tile.js";

const COVER_PICTURES = 3;

/** `all` are the library's themes, from which a branch's card counts those that it holds. */
export function themeCards(themes, all) {
  const children = Map.groupBy(all, (theme) => theme.parent);
  return h(
    "div.cards",
    {},
    themes.map((theme) => card(theme, children.get(theme.id)?.length)),
  );
}

export function themeChips(themes) {
  const chip = ({ id, label }) => h("a.chip", { href: links.theme(id) }, label);
  return h("div.chips", {}, themes.map(chip));
}

function card(theme, branches) {
  const cover = h("div.cover");
  whenNear(cover, async () => {
    const { hits } = await api.search({ q: `theme:${term(theme.id)}`, limit: COVER_PICTURES, facets: false });
    fill(
      cover,
      hits.map((picture) => thumbnail(picture, "")),
    );
  });
  const size = [counted(theme.size, "picture"), branches && counted(branches, "narrower theme")].filter(
    Boolean,
  );
  const attributes = { href: links.theme(theme.id), title: theme.label };
  return h("a.card", attributes, cover, h("strong", {}, theme.label), h("small", {}, size.join(" · ")));
}
