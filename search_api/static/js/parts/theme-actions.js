// What a person can do to a theme: merge it, hide it, and make a tag of it. Each can be undone.

import { correct } from "../corrections.js";
import { fill, form, h } from "../dom.js";
import { counted, quoted } from "../format.js";
import { links, term } from "../links.js";
import { go } from "../router.js";
import { themeApi } from "../theme-api.js";
import { toast } from "./toast.js";
import { typedWords } from "./words-field.js";

export function themeActions(theme) {
  const button = (label, action) => h("button.button", { onclick: () => action(theme) }, label);
  return [
    button("Merge", merge),
    button("Turn into a tag", tag),
    theme.hidden ? button("Show again", showAgain) : button("Hide", hide),
  ];
}

export async function unmerge(guest, host) {
  await themeApi.unmerge(guest.id);
  toast(`Took ${quoted(guest.title)} out of ${quoted(host.title)}`, () => themeApi.merge(guest.id, host.id));
}

async function hide({ id, title }) {
  await themeApi.change(id, { hidden: true });
  toast(`Hid ${quoted(title)}. Its pictures stay in search`, () => themeApi.change(id, { hidden: false }));
}

/** It may be hidden only because a broader one is. */
async function showAgain({ id, ancestors }) {
  for (const each of [...ancestors.filter(({ hidden }) => hidden), { id }])
    await themeApi.change(each.id, { hidden: false });
}

function tag({ id, title, size }) {
  const input = h("input", { value: title, required: true, "aria-label": "Tag", dir: "auto" });
  const add = () => {
    dialog.close();
    return correct({ query: `theme:${term(id)}` }, { add: typedWords(input.value) });
  };
  const dialog = open(
    "Turn into a tag",
    `Its ${counted(size, "picture")} get this tag as yours. It goes into exports, and the model learns from it.`,
    form("form", add, input, h("div.actions", {}, cancel(), h("button.button.primary", {}, "Add the tag"))),
  );
  input.select();
}

function merge(theme) {
  const label = "Find a theme";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, oninput: list });
  const choices = h("div.choices");
  const dialog = open(
    `Merge ${quoted(theme.title)} into`,
    "Its pictures and narrower themes move to the one that you choose.",
    [input, choices, h("div.actions", {}, cancel())],
  );
  const everything = themeApi.all();

  async function list() {
    const text = input.value;
    const [all, found] = await Promise.all([everything, text ? themeApi.all(text) : everything]);
    if (text !== input.value) return;
    const parents = new Map(all.map(({ id, parent }) => [id, parent]));
    const isWithin = (id) => id === theme.id || (Boolean(id) && isWithin(parents.get(id)));
    const isNear = ({ id }) => theme.neighbours.some((other) => other.id === id);
    const others = found.filter(({ id, hidden }) => !hidden && !isWithin(id));
    const offered = others.sort((one, other) => isNear(other) - isNear(one)).map(choice);
    fill(choices, offered.length ? offered : h("p.muted", {}, "No other theme matches."));
  }

  function choice(host) {
    async function onclick() {
      dialog.close();
      await themeApi.merge(theme.id, host.id);
      await go(links.theme(host.id), { replace: true });
      toast(`Merged ${quoted(theme.title)} into ${quoted(host.title)}`, () => themeApi.unmerge(theme.id));
    }
    return h("button", { onclick }, h("bdi", {}, host.title), h("small", {}, counted(host.size, "picture")));
  }

  return list();
}

function open(heading, detail, content) {
  const dialog = h(
    "dialog.of-theme",
    { "aria-label": heading, onclose: () => dialog.remove() },
    h("h2", {}, heading),
    h("p.muted", {}, detail),
    content,
  );
  document.body.appendChild(dialog).showModal();
  return dialog;
}

function cancel() {
  const onclick = ({ target }) => target.closest("dialog").close();
  return h("button.button", { type: "button", onclick }, "Cancel");
}
