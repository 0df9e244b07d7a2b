// Ways to narrow a search: by word, theme, date and folder.

import { h } from "../dom.js";
import { fileName, monthName, number } from "../format.js";
import { term, terms } from "../links.js";

const FIRST_FEW = 8;

/** `linkTo(query)` gives a query's address. `open` holds the groups that the person has unfolded. */
export function facetGroups(facets, query, themeLabels, linkTo, open) {
  const present = terms(query);

  function group(heading, choices, replaces) {
    const kept = present.filter((text) => !(replaces && text.startsWith(replaces)));
    const items = choices
      .filter(({ text }) => !present.includes(text))
      .map(({ text, label, title, pictures }) => {
        const link = h("a", { href: linkTo([...kept, text].join(" ")), title: title ?? label });
        link.append(h("span", {}, label), h("small", {}, number(pictures)));
        return h("li", {}, link);
      });
    const ontoggle = ({ target }) => (target.open ? open.add(heading) : open.delete(heading));
    const rest = h(
      "details",
      { open: open.has(heading), ontoggle },
      h("summary", {}, "More"),
      h("ul", {}, items.slice(FIRST_FEW)),
    );
    const first = h("ul", {}, items.slice(0, FIRST_FEW));
    return (
      items.length > 0 && h("section", {}, h("h2", {}, heading), first, items.length > FIRST_FEW && rest)
    );
  }

  const word = ({ value, pictures }) => ({ text: term(value), label: value, pictures });
  const theme = ({ value, pictures }) => ({
    text: `theme:${value}`,
    label: themeLabels.get(value) ?? value,
    pictures,
  });
  const folder = ({ value, pictures }) => ({
    text: `folder:${term(value)}`,
    label: fileName(value),
    title: value,
    pictures,
  });
  return [
    group("Words", facets.words.map(word)),
    group("Themes", facets.themes.map(theme)),
    group("Dates", dates(facets.dates), "taken:"),
    group("Folders", facets.folders.map(folder), "folder:"),
  ];
}

/** Years, or months once there is only one year. */
function dates(months) {
  const years = Map.groupBy(months, ({ value }) => value.slice(0, 4));
  if (years.size === 1) {
    return months.map(({ value, pictures }) => ({
      text: `taken:${value}`,
      label: monthName(value),
      pictures,
    }));
  }
  const sum = (some) => some.reduce((total, month) => total + month.pictures, 0);
  return [...years].map(([year, some]) => ({ text: `taken:${year}`, label: year, pictures: sum(some) }));
}
