// The gallery of themes: the top of the tree and the latest occasions, or the themes that match some text.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, number, quoted } from "../format.js";
import { links } from "../links.js";
import { emptyState } from "../parts/empty.js";
import { place } from "../parts/panel.js";
import { occasionCard, themeChips, themeGallery } from "../parts/theme-cards.js";
import { themeApi } from "../theme-api.js";
import { occasionPage, occasionsPage } from "./theme-occasions.js";

const LATEST_OCCASIONS = 8;
const NO_THEME = "theme:none";

export async function themesPage(address) {
  const { parameters } = address;
  if (parameters.has("occasion")) return occasionPage(parameters.get("occasion"), address.signal);
  if (parameters.has("occasions")) return occasionsPage();

  const label = "Find a theme";
  const find = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: parameters.get("q"),
    oninput,
  });
  const count = h("p.muted");
  const gallery = themeGallery((theme) => theme.title);
  const [nothing, occasions, rest] = [nothingFor, latestOccasions, leftOver].map((draw) => place(draw));
  let library;
  let turn = 0;

  function oninput() {
    const query = find.value ? `?${new URLSearchParams({ q: find.value })}` : "/themes";
    history.replaceState(history.state, "", query);
    return draw();
  }

  async function draw() {
    const [mine, text] = [++turn, find.value.trim()];
    const found = text ? await themeApi.all(text) : library.themes.filter((theme) => !theme.parent);
    if (mine !== turn) return;
    const shown = found.filter((theme) => !theme.hidden);
    const hidden = text ? found.filter((theme) => theme.hidden) : hiddenThemselves(library.themes);
    count.textContent = counted(shown.length, "theme");
    find.hidden = count.hidden = !library.themes.length;
    gallery.show(shown, library.themes);
    nothing.update(shown.length + hidden.length > 0, text);
    occasions.update(!text && library.occasions);
    rest.update(hidden, text || !library.themes.length ? 0 : library.unthemed);
  }

  async function changed() {
    const [themes, latest, { total }] = await Promise.all([
      themeApi.all(),
      themeApi.occasions(0, LATEST_OCCASIONS),
      api.search({ q: NO_THEME, limit: 0, facets: false }),
    ]);
    library = { themes, occasions: latest, unthemed: total };
    await draw();
  }

  await changed();
  const heading = h("header.heading", {}, h("h1", {}, "Themes"), count, find);
  const parts = [gallery, nothing, occasions, rest].map(({ element }) => element);
  return { title: "Themes", element: h("div.page", {}, heading, parts), keep: true, changed };
}

function hiddenThemselves(themes) {
  const hidden = new Map(themes.filter((theme) => theme.hidden).map((theme) => [theme.id, theme]));
  return [...hidden.values()].filter((theme) => !hidden.has(theme.parent));
}

function latestOccasions(page) {
  if (!page?.total) return null;
  const all =
    page.total > page.occasions.length && h("a", { href: "/themes?occasions" }, `All ${number(page.total)}`);
  return h(
    "section.occasions",
    {},
    h("header", {}, h("h2", {}, "Occasions"), all),
    h("div.cards", {}, page.occasions.map(occasionCard)),
  );
}

function leftOver(hidden, unthemed) {
  const others = h("a", { href: links.search(NO_THEME) }, `${counted(unthemed, "picture")} in no theme`);
  return h(
    "footer.left-over",
    {},
    hidden.length > 0 && h("section.also", {}, h("h2", {}, "Hidden"), themeChips(hidden)),
    unthemed > 0 && others,
  );
}

function nothingFor(hasThemes, text) {
  if (hasThemes) return null;
  if (text) {
    const search = h("a.button.primary", { href: links.search(text) }, "Search the pictures");
    return emptyState("search", "No such theme", `No theme matches ${quoted(text)}.`, search);
  }
  const upload = h("a.button.primary.writes", { href: "/upload" }, "Add pictures");
  return emptyState(
    "themes",
    "No themes yet",
    "Themes are groups of pictures with a common subject. They form by themselves as the library grows.",
    upload,
  );
}
