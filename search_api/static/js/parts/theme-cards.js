// Themes and occasions as galleries. A theme's card fetches its cover when it comes near the screen.

import { address } from "../api.js";
import { fill, h, whenNear } from "../dom.js";
import { counted } from "../format.js";
import { links } from "../links.js";
import { themeApi } from "../theme-api.js";
import { thumbnail } from "./tile.js";

const NARROWER_NAMED = 4;

/** `at` is any moment of the occasion, so the address lasts when pictures join it. */
export const occasionLink = (at) => address("/themes", { occasion: at });

/**
 * `show(themes, all)` draws their cards; `all` are the library's themes, from which a card names those
 * beneath it. A card stays the same element while its size is about the same, so covers do not blink.
 */
export function themeGallery(textOf = (theme) => theme.label) {
  const element = h("div.cards");
  const cards = new Map();

  function show(themes, all) {
    const children = Map.groupBy(
      all.filter((theme) => !theme.hidden),
      (theme) => theme.parent,
    );
    const shown = themes.map((theme) => {
      const key = `${theme.id} ${theme.merged.length} ${Math.round(Math.log2(theme.size))}`;
      if (!cards.has(key)) cards.set(key, themeCard(theme));
      const [, name, about] = cards.get(key).children;
      const narrower = (children.get(theme.id) ?? []).slice(0, NARROWER_NAMED).map(({ label }) => label);
      cards.get(key).title = theme.title;
      name.textContent = textOf(theme);
      about.textContent = [counted(theme.size, "picture"), narrower.join(", ")].filter(Boolean).join(" · ");
      return cards.get(key);
    });
    const isSame =
      shown.length === element.children.length && shown.every((c, i) => c === element.children[i]);
    if (!isSame) fill(element, shown);
  }

  return { element, show };
}

export function occasionCard({ title, first, size, cover }) {
  const [name, ...rest] = title.split(" · ");
  const about = [...rest, counted(size, "picture")].join(" · ");
  return card(occasionLink(first), covered(h("div.cover"), cover), name, about, title);
}

export function themeChips(themes) {
  const chip = ({ id, title }) => h("a.chip", { href: links.theme(id), dir: "auto" }, title);
  return h("div.chips", {}, themes.map(chip));
}

function themeCard({ id }) {
  const cover = h("div.cover");
  whenNear(cover, async () => covered(cover, await themeApi.cover(id)));
  return card(links.theme(id), cover);
}

function card(href, cover, name, about, title) {
  return h("a.card", { href, title }, cover, h("strong", {}, name), h("small", {}, about));
}

function covered(cover, pictures) {
  return fill(
    cover,
    pictures.map((picture) => thumbnail(picture, "")),
  );
}
