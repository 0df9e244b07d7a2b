// The model's quality by word, as a table that can be sorted and searched.

import { fill, h } from "../dom.js";
import { number, percent, quoted } from "../format.js";
import { links } from "../links.js";

const ROWS = 50;
const COLUMNS = {
  word: "Word",
  pictures: "Pictures",
  precision: "Precision",
  recall: "Recall",
  average_precision: "Search quality",
};

export function qualityTable(words) {
  const order = { column: "pictures", sign: -1 };
  const body = h("tbody");
  const more = h("button.button", { onclick: () => draw(Infinity) }, `Show all ${number(words.length)}`);
  const filter = h("input", {
    type: "search",
    placeholder: "Find a word",
    "aria-label": "Find a word",
    oninput: () => draw(),
  });
  const heads = Object.entries(COLUMNS).map(([column, label]) =>
    h("th", { "data-column": column }, h("button", { onclick: () => sortBy(column) }, label)),
  );

  function sortBy(column) {
    Object.assign(order, { column, sign: order.column === column ? -order.sign : 1 });
    draw();
  }

  function compare({ [order.column]: one }, { [order.column]: other }) {
    return order.sign * (order.column === "word" ? one.localeCompare(other) : one - other);
  }

  function draw(limit = ROWS) {
    const found = words.filter(({ word }) => word.toLowerCase().includes(filter.value.trim().toLowerCase()));
    fill(body, found.sort(compare).slice(0, limit).map(row));
    more.hidden = found.length <= limit;
    const direction = order.sign > 0 ? "ascending" : "descending";
    for (const head of heads) head.ariaSort = head.dataset.column === order.column ? direction : null;
  }

  draw();
  return [
    filter,
    h("div.table", {}, h("table", {}, h("thead", {}, h("tr", {}, heads, h("td"))), body)),
    more,
  ];
}

function row({ word, pictures, precision, recall, average_precision: quality }) {
  const cells = [
    h("a", { href: links.word(word) }, word),
    number(pictures),
    percent(precision),
    percent(recall),
    [percent(quality), h("progress", { value: quality, "aria-hidden": "true" })],
    h("a.writes", { href: links.teach(word), "aria-label": `Teach ${quoted(word)}` }, "Teach"),
  ];
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}
