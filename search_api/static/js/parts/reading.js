// How the server read a query: a chip for each part, and advice when it finds nothing.

import { api } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { fileName, number, quoted, sentence } from "../format.js";
import { links, term } from "../links.js";

const KINDS = { meaning: "Shows", text: "Text", name: "File name", place: "Place", date: "Taken" };
const WAYS_OUT = 4;

export function readingChips(reading, themeTitle, linkTo) {
  return reading.map((part) => {
    const mark = {
      theme: () => icon("themes"),
      folder: () => icon("folder"),
      like: () => h("img", { src: api.thumbnail({ id: part.label }), alt: "" }),
    }[part.kind];
    const kind = KINDS[part.kind] && h("span.muted", {}, `${KINDS[part.kind]} `);
    return removableChip(linkTo(part.without), [mark?.(), kind, nameOf(part, themeTitle)]);
  });
}

export function removableChip(href, label) {
  return h("a.chip.person", { href, title: "Remove this filter" }, label, icon("close"));
}

/** What is wrong with a query, and its near spelling. */
export function remarks({ problems, suggestion }, linkTo) {
  return [
    problems.map((problem) => h("p.remark", {}, `${problem}.`)),
    suggestion && h("p.remark", {}, "Did you mean ", h("a", { href: linkTo(suggestion) }, suggestion), "?"),
  ];
}

/** Each part without which something is found, a word that could be taught, or else the commonest words. */
export function noMatches({ reading, problems, suggestion, hits }, example, themeTitle, linkTo) {
  const shorter = reading.length > 1 ? reading.slice(0, WAYS_OUT) : [];
  const without = async (part) => {
    const { total } = await api.search({ q: part.without, limit: 1, facets: false }, example);
    const name = quoted(nameOf({ ...part, negated: false }, themeTitle));
    const advice = `${part.negated ? "Allow" : "Without"} ${name} (${number(total)})`;
    return total > 0 && h("a.button", { href: linkTo(part.without) }, advice);
  };
  const [only] = reading;
  const isTeachable =
    reading.length === 1 && ["word", "meaning"].includes(only.kind) && !only.negated && !suggestion;
  const teach =
    isTeachable &&
    h("a.button.writes", { href: links.teach(only.label) }, icon("teach"), `Teach ${quoted(only.label)}`);
  const waysOut = h("div.chips", {}, teach);
  const common = h("div.chips");
  Promise.all(shorter.map(without)).then(async (buttons) => {
    if (buttons.some(Boolean)) return fill(waysOut, buttons);
    const chip = ({ value }) => h("a.chip", { href: links.search(term(value)) }, value);
    if (!hits.length && !problems.length) fill(common, (await api.words("", 12)).map(chip));
  });
  return h("div.no-matches", {}, h("h2", {}, "No pictures match"), waysOut, common);
}

function nameOf({ kind, label, negated }, themeTitle) {
  const names = { theme: themeTitle, folder: fileName, like: () => "looks like this" };
  const name = names[kind]?.(label) ?? label;
  return negated ? `not ${name}` : kind === "like" ? sentence(name) : name;
}
