// The library's words as a tree, with their counts and quality, and the list in and out.

import { api } from "../api.js";
import { h, icon, iconButton } from "../dom.js";
import { chooseFiles } from "../dropping.js";
import { counted, number, percent, quoted } from "../format.js";
import { links, term } from "../links.js";
import { confirmed } from "../parts/confirm.js";
import { emptyState } from "../parts/empty.js";
import { button, place } from "../parts/panel.js";
import { toast } from "../parts/toast.js";
import { editWord, undoWordChange, wordsChanged } from "../parts/word-editor.js";

const ROWS = 200;
const COLUMNS = {
  word: ["Word", (one, other) => one.word.localeCompare(other.word)],
  people: ["People", (one, other) => other.people - one.people || other.model - one.model],
  model: ["Model", (one, other) => other.model - one.model],
  quality: ["Quality", (one, other) => (qualityOf(one) ?? 2) - (qualityOf(other) ?? 2)],
  spreads: ["Spreads", (one, other) => one.spreads - other.spreads],
};

const qualityOf = ({ quality }) => quality?.average_precision ?? null;
const label = (verb, rest) => h("span", {}, verb, h("span.wide", {}, rest));
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export async function wordsPage({ parameters }) {
  const filter = h("input", {
    type: "search",
    placeholder: "Find a word",
    "aria-label": "Find a word",
    value: parameters.get("q"),
    oninput: () => (withUnused === Boolean(filter.value) ? draw() : changed()),
  });
  const count = h("p.muted");
  const undo = button([icon("undo"), label("Undo", " the last change")], async () => {
    await undoWordChange();
    toast("The last change to the words is undone");
  });
  const more = button("", () => draw((limit = Infinity)), { hidden: true });
  const table = place((rows, column) =>
    rows.length ? wordTable(rows, column, sortBy) : nothing(filter.value.trim()),
  );
  let words = [];
  /** Built-in words that no picture has are there to be found, and not to be scrolled past. */
  let withUnused = false;
  let order = "people";
  let limit = ROWS;
  let turn = 0;

  function sortBy(column) {
    order = column;
    draw();
  }

  function draw() {
    const text = plain(filter.value.trim());
    const sorted = words.toSorted(COLUMNS.word[1]).sort(COLUMNS[order][1]);
    const isFound = ({ word, synonyms }) => [word, ...synonyms].some((name) => plain(name).includes(text));
    const rows = text ? sorted.filter(isFound) : asTree(sorted);
    const focused = document.activeElement.closest("[data-focus]")?.dataset.focus;
    table.update(rows.slice(0, limit), order);
    if (focused) table.element.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus();
    count.textContent = counted(rows.length, "word");
    Object.assign(more, { hidden: rows.length <= limit, textContent: `Show all ${number(rows.length)}` });
  }

  async function changed() {
    const mine = ++turn;
    const latest = await api.vocabulary((withUnused = Boolean(filter.value)));
    if (mine !== turn) return;
    words = latest.words;
    undo.hidden = !latest.can_undo;
    draw();
  }

  await changed();
  const tools = h(
    "div.actions",
    {},
    button([icon("upload"), label("Import", " a list")], () => chooseFiles({}, importList)),
    h(
      "a.button",
      { href: "/api/vocabulary/list", download: true },
      icon("download"),
      label("Export", " the list"),
    ),
    undo,
  );
  const heading = h("header.heading", {}, h("h1", {}, "Words"), count, filter);
  return {
    title: "Words",
    element: h("div.page.narrow.words-page", {}, heading, tools, table.element, more),
    keep: true,
    changed,
  };
}

async function importList([file]) {
  const detail = `Its names, synonyms, broader words and bans replace those of the present list. No picture loses a keyword, and you can undo this.`;
  if (!(await confirmed(`Use ${file.name} as the word list?`, detail, "Import", "primary"))) return;
  await api.replaceWordList(file);
  await wordsChanged(`Imported ${file.name}`);
}

/** Each word comes once, beneath the first of its broader words. */
function asTree(words) {
  const known = new Set(words.map(({ word }) => word));
  const beneath = Map.groupBy(words, ({ broader }) => broader.find((word) => known.has(word)));
  const branch = (parent, depth) =>
    (beneath.get(parent) ?? []).flatMap((each) => [{ ...each, depth }, ...branch(each.word, depth + 1)]);
  return branch(undefined, 0);
}

function wordTable(rows, order, sortBy) {
  const head = ([column, [label]]) =>
    h(
      `th.${column}`,
      {
        "aria-sort": column === order && (["people", "model"].includes(column) ? "descending" : "ascending"),
      },
      h("button", { onclick: () => sortBy(column), "data-focus": `by ${column}` }, label),
    );
  const heads = h("thead", {}, h("tr", {}, Object.entries(COLUMNS).map(head), h("td")));
  return h("table", {}, heads, h("tbody", {}, rows.map(row)));
}

function row(entry) {
  const { word, synonyms, people, model, banned, spreads, spread, depth = 0 } = entry;
  const link = (count, href, title) => (count ? h("a", { href, title }, number(count)) : "–");
  const quality = qualityOf(entry);
  const name = h(
    "th.word",
    { scope: "row" },
    banned ? h("s", {}, word) : h("a", { href: links.word(word) }, word),
    synonyms.length > 0 && h("small", {}, synonyms.join(", ")),
  );
  name.style.setProperty("--depth", depth);
  const edit = iconButton("edit", `Change ${quoted(word)}`, () => editWord(entry));
  edit.dataset.focus = `edit ${word}`;
  return h(
    "tr",
    {},
    name,
    h("td.people", {}, link(people, links.search(`${term(word)} source:person`), "See them")),
    h("td.model", {}, link(model, links.review(word), "Review them")),
    h("td.quality", {}, quality === null ? "–" : percent(quality)),
    h("td.spreads", {}, banned ? "Banned" : spreads ? "Yes" : "No", spread !== null && icon("person")),
    h("td", {}, edit),
  );
}

function nothing(text) {
  if (text) return emptyState("search", "No such word", `No word has ${quoted(text)} in its name.`);
  return emptyState("words", "No words yet", "They appear as pictures are tagged, or with a list of yours.");
}
