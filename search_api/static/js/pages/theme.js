// One theme: its place in the tree, its neighbours and its pictures.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { fill, form, h, icon, iconButton } from "../dom.js";
import { Feed } from "../feed.js";
import { counted } from "../format.js";
import { links, term } from "../links.js";
import { results } from "../parts/results.js";
import { themeCards, themeChips } from "../parts/theme-cards.js";

export async function themePage({ id, signal }) {
  const query = `theme:${term(id)}`;
  const feed = new Feed(query, undefined, signal);
  const [theme, page] = await Promise.all([api.theme(id), feed.firstPage()]);
  const all = theme.children.length ? await api.themes() : [];
  const count = h("p.muted");
  const described = ({ total }) => (count.textContent = counted(total, "picture"));
  const { element: grid, view } = results(feed, page, { described });
  const section = (heading, content) => h("section.around", {}, h("h2", {}, heading), content);
  const element = h(
    "div.page",
    {},
    crumbs(theme.ancestors),
    h("header.heading", {}, name(theme), count, h("a", { href: links.search(query) }, "Search within")),
    theme.neighbours.length > 0 && section("Neighbours", themeChips(theme.neighbours)),
    theme.children.length > 0 && section("Narrower themes", themeCards(theme.children, all)),
    grid,
  );
  return { ...view, title: theme.label, element };
}

function crumbs(ancestors) {
  const steps = [["/themes", "Themes"], ...ancestors.map(({ id, label }) => [links.theme(id), label])];
  return h(
    "nav.crumbs",
    { "aria-label": "Broader themes" },
    steps.map(([href, label]) => [h("a", { href }, label), icon("right")]),
  );
}

function name({ id, label }) {
  const place = h("div.name");

  function show() {
    fill(place, h("h1", {}, label), iconButton("edit", "Rename this theme", edit, ".writes"));
  }

  function finish() {
    show();
    place.lastChild.focus();
  }

  function edit() {
    const onkeydown = ({ key }) => key === "Escape" && finish();
    const input = h("input", {
      value: label,
      maxlength: 200,
      "aria-label": "Name",
      placeholder: "Empty: the model's label",
      onkeydown,
    });
    const save = async () => {
      ({ label } = await api.renameTheme(id, input.value));
      document.title = `${label} · themetag`;
      activity.expectChange();
      finish();
    };
    fill(place, form("form.actions", save, input, h("button.button.primary", {}, "Save")));
    input.focus();
    input.select();
  }

  show();
  return place;
}
