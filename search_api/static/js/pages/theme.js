// One theme: its place in the tree, its neighbours and its pictures.

import { fill, form, h, icon, iconButton } from "../dom.js";
import { Feed } from "../feed.js";
import { counted } from "../format.js";
import { links, term } from "../links.js";
import { place } from "../parts/panel.js";
import { results } from "../parts/results.js";
import { themeActions, unmerge } from "../parts/theme-actions.js";
import { themeChips, themeGallery } from "../parts/theme-cards.js";
import { themeApi } from "../theme-api.js";

export async function themePage({ id, signal }) {
  let theme = await themeApi.one(id);
  // An ID that has gone, or is merged, leads on to its successor.
  const isSuccessor = theme.id !== id;
  if (isSuccessor) history.replaceState(history.state, "", links.theme(theme.id));
  const query = `theme:${term(theme.id)}`;
  const feed = new Feed(query, undefined, signal);
  const count = h("p.muted");
  const described = ({ total }) => (count.textContent = counted(total, "picture"));
  const [page, all] = await Promise.all([feed.firstPage(), themeApi.all()]);
  const { element: grid, view } = results(feed, page, { described });
  const name = nameEditor(() => theme);
  const [above, notes, neighbours] = [crumbs, notesOn, around].map((draw) => place(draw));
  const actions = place(() => themeActions(theme));
  const narrower = themeGallery();
  const below = h("section.around", { "aria-label": "Narrower themes" }, narrower.element);
  let turn = 0;

  function draw(themes) {
    above.update(theme.ancestors.map(({ id, label }) => [links.theme(id), label]));
    name.update();
    actions.update(theme.id, theme.title, theme.hidden, theme.size);
    notes.update({ id: theme.id, title: theme.title }, theme.merged, theme.hidden, isSuccessor);
    neighbours.update(theme.neighbours.map(({ id, title }) => ({ id, title })));
    narrower.show(theme.children, themes);
    below.hidden = !theme.children.length;
  }

  async function changed() {
    const mine = ++turn;
    const [latest, themes] = await Promise.all([themeApi.one(theme.id), themeApi.all()]);
    if (mine !== turn) return;
    theme = latest;
    draw(themes);
    if (element.isConnected) document.title = `${theme.title} · themetag`;
    await view.changed();
  }

  actions.element.className = "actions writes";
  const within = h("a", { href: links.search(query) }, "Search within");
  const heading = h("header.heading.of-theme", {}, name.element, count, within, actions.element);
  const element = h("div.page", {}, above.element, heading, notes.element, below, neighbours.element, grid);
  draw(all);
  return {
    ...view,
    get title() {
      return theme.title;
    },
    element,
    changed,
  };
}

export function crumbs(steps) {
  return h(
    "nav.crumbs",
    { "aria-label": "Broader themes" },
    [["/themes", "Themes"], ...steps].map(([href, label]) => [
      h("a", { href, dir: "auto" }, label),
      icon("right"),
    ]),
  );
}

function around(themes) {
  return themes.length > 0 && h("section.also", {}, h("h2", {}, "See also"), themeChips(themes));
}

function notesOn(host, merged, isHidden, isSuccessor) {
  const part = (guest) =>
    h(
      "span.chip",
      {},
      h("bdi", {}, guest.title),
      iconButton("close", `Take ${guest.title} out again`, () => unmerge(guest, host), ".writes"),
    );
  return [
    isSuccessor && h("p.note", {}, "The theme that you came for is now part of this one."),
    isHidden && h("p.note", {}, "Hidden: it is not offered among the themes, in filters or beside pictures."),
    merged.length > 0 &&
      h("section.also", {}, h("h2", {}, "Merged with"), h("div.chips", {}, merged.map(part))),
  ];
}

function nameEditor(current) {
  const element = h("div.name");
  const heading = h("h1", { dir: "auto" });
  const pencil = iconButton("edit", "Rename this theme", edit, ".writes");
  const update = () => (heading.textContent = current().title);

  function finish() {
    fill(element, heading, pencil);
    pencil.focus();
  }

  function edit() {
    const { id, title } = current();
    const input = h("input", {
      value: title,
      dir: "auto",
      "aria-label": "Name",
      placeholder: "Empty: the model's title",
      onkeydown: ({ key }) => key === "Escape" && finish(),
    });
    async function save() {
      heading.textContent = (await themeApi.change(id, { name: input.value })).title;
      finish();
    }
    fill(element, form("form.actions", save, input, h("button.button.primary", {}, "Save")));
    input.focus();
    input.select();
  }

  return { element: fill(element, heading, pencil), update };
}
