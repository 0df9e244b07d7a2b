// Ways to narrow a search: by word, theme, place, date and folder.

import { h } from "../dom.js";
import { monthName, number } from "../format.js";
import { narrowed, term } from "../links.js";

const FIRST_FEW = 8;

/** `page` is a search's answer, `linkTo(query)` gives a query's address, and `open` holds the unfolded groups. */
export function facetGroups({ facets, reading }, query, themeTitle, linkTo, open) {
  const present = new Set(reading.map(({ text }) => text));

  function group(heading, choices) {
    const items = choices
      .filter(({ text }) => !present.has(text))
      .map(({ text, label, title, pictures }) => {
        const link = h("a", { href: linkTo(narrowed(query, text)), title: title ?? label });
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

  const choice =
    (filter, labelOf = (value) => value) =>
    ({ value, pictures }) => ({ text: filter + term(value), label: labelOf(value), pictures });
  const paths = facets.folders.map(({ value }) => value);
  const folder = (count) => ({
    ...choice("folder:", (path) => shortestName(path, paths))(count),
    title: count.value,
  });
  return [
    group("Words", facets.words.map(choice(""))),
    group("Themes", facets.themes.map(choice("theme:", themeTitle))),
    group("Places", facets.places.map(choice("place:"))),
    group("Dates", dates(facets.dates)),
    group("Folders", facets.folders.map(folder)),
  ];
}

/** As many of a path's last names as tell it from the others: "Italy/Day 1". */
function shortestName(path, paths) {
  const names = path.split("/");
  const endings = names.map((_, place) => names.slice(-1 - place).join("/"));
  const isShared = (ending) => paths.some((other) => other !== path && other.endsWith(`/${ending}`));
  return endings.find((ending) => ending && !isShared(ending)) ?? path;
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
