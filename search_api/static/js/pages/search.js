// The library, or the hits of a query, with facets.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { Feed } from "../feed.js";
import { counted, fileName, quoted } from "../format.js";
import { asFilter, links, term, terms } from "../links.js";
import { dropZone } from "../parts/drop-zone.js";
import { emptyState } from "../parts/empty.js";
import { facetGroups } from "../parts/facets.js";
import { results } from "../parts/results.js";
import { chooseExample, examples } from "../parts/search-box.js";

export async function searchPage({ parameters, signal }) {
  const query = parameters.get("q")?.trim() ?? "";
  const exampleName = parameters.get("example");
  const example = examples.get(exampleName);
  if (exampleName && !example) return { title: "Search", element: exampleIsGone(exampleName) };

  const feed = new Feed(query, example, signal);
  const labels = new Map();
  const learnLabels = async () => (await api.themes()).forEach((theme) => labels.set(theme.id, theme.title));
  const [page] = await Promise.all([feed.firstPage(), learnLabels()]);

  const linkTo = (text) => links.search(text, exampleName);
  const loose = terms(query).filter((text) => !asFilter(text));
  const isSearch = Boolean(query || example);
  const title = loose.join(" ") || (isSearch ? "Search" : "Pictures");
  const facets = h("aside.facets", { "aria-label": "Filters" });
  const count = h("p.muted", { "aria-live": "polite" });
  const nothing = h("div");
  const unfolded = new Set();
  const toggle = h(
    "button.button.filters",
    { "aria-expanded": "false", onclick: toggleFacets },
    icon("filter"),
    "Filters",
  );
  const chips = h(
    "div.chips",
    {},
    example && exampleChip(example, query, signal),
    filterChips(query, labels, linkTo),
  );
  const heading = h("header.heading", {}, h("h1", {}, title), count, chips, toggle);
  const { element: grid, view } = results(feed, page, { byMonth: !isSearch, described });

  function toggleFacets() {
    toggle.ariaExpanded = String(facets.classList.toggle("open"));
  }

  function described({ total, facets: found }) {
    const { queued, pictures } = activity.status;
    count.textContent =
      counted(total, "picture") + (queued ? ` · ${queued.toLocaleString()} more being tagged` : "");
    if (!facets.matches(":hover, :focus-within"))
      fill(facets, facetGroups(found, query, labels, linkTo, unfolded));
    facets.hidden = toggle.hidden = !total;
    heading.hidden = !total && !isSearch;
    fill(nothing, !total && (isSearch && pictures ? noHits(query, loose, linkTo) : noPictures()));
  }

  return {
    ...view,
    title,
    element: h("div.search-page", {}, heading, facets, h("div.hits", {}, grid, nothing)),
    // An example would be sent and encoded again at every change.
    changed: () => example || learnLabels().then(view.changed),
  };
}

function filterChips(query, labels, linkTo) {
  const all = terms(query);
  return all.filter(asFilter).map((text) => {
    const { name, value } = asFilter(text);
    const shown = {
      theme: () => [icon("themes"), value === "none" ? "In no theme" : (labels.get(value) ?? value)],
      folder: () => [icon("folder"), fileName(value)],
      like: () => [h("img", { src: api.thumbnail({ id: value }), alt: "" }), "Looks like this"],
    };
    const label = Object.hasOwn(shown, name) ? shown[name]() : `${name}: ${value}`;
    return removableChip(linkTo(all.filter((other) => other !== text).join(" ")), label);
  });
}

function exampleChip(file, query, signal) {
  const src = URL.createObjectURL(file);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  // The server reads formats, such as RAW, that a browser does not.
  const picture = h("img", { src, alt: "", onerror: () => picture.remove() });
  return removableChip(links.search(query), [picture, `Looks like ${file.name}`]);
}

function removableChip(href, label) {
  return h("a.chip.person", { href, title: "Remove this filter" }, label, icon("close"));
}

function exampleIsGone(name) {
  const again = h("button.button.primary", { onclick: chooseExample }, "Choose a picture");
  return emptyState(
    "camera",
    "Choose the example again",
    `Examples such as ${quoted(name)} are never stored.`,
    again,
  );
}

function noPictures() {
  const { queued, method, failed, held_up: heldUp } = activity.status;
  if (heldUp) {
    const why = h("a.button.primary", { href: "/status" }, "See why");
    return emptyState("warning", "Tagging is held up", "Nothing is lost: the pictures are waiting.", why);
  }
  if (queued) {
    const text = method
      ? "They appear here as they are tagged."
      : "The first time, the model is downloaded and prepared. That takes a minute or two.";
    return emptyState("busy", `Reading ${counted(queued, "picture")}`, text);
  }
  const failures = failed ? " Not everything could be read: Status tells why." : "";
  return dropZone("Drop pictures here", [
    "Or follow a folder, with ",
    h("code", {}, "themetag serve FOLDER"),
    ".",
    failures,
  ]);
}

function noHits(query, loose, linkTo) {
  const all = terms(query).filter((text) => text !== "OR");
  const shorter = all.length > 1 ? all.slice(0, 4) : [];
  const without = (text) =>
    h("a.button", { href: linkTo(all.filter((other) => other !== text).join(" ")) }, `Without ${text}`);
  const word = loose.join(" ").replaceAll('"', "");
  const teach =
    word && h("a.button.primary.writes", { href: links.teach(word) }, icon("teach"), `Teach ${quoted(word)}`);
  const state = emptyState(
    "search",
    "No pictures match",
    "Try fewer or broader words, or teach the model one of your own.",
    shorter.map(without),
    teach || null,
  );
  const common = state.appendChild(h("div.chips"));
  api.words("", 12).then((words) =>
    fill(
      common,
      words.map(({ value }) => h("a.chip", { href: links.search(term(value)) }, value)),
    ),
  );
  return state;
}
