// The library, or the hits of a query, with facets.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { Feed } from "../feed.js";
import { counted, quoted } from "../format.js";
import { links, ownTerms } from "../links.js";
import { dropZone } from "../parts/drop-zone.js";
import { emptyState } from "../parts/empty.js";
import { facetGroups } from "../parts/facets.js";
import { stageText } from "../parts/panel.js";
import { noMatches, readingChips, remarks, removableChip } from "../parts/reading.js";
import { results } from "../parts/results.js";
import { chooseExample, examples } from "../parts/search-box.js";
import { go } from "../router.js";

const ORDERS = { best: "Best first", newest: "Newest first", oldest: "Oldest first" };

// They outlast a view, since each choice of a facet opens a new one.
const unfolded = new Set();
let areFacetsOpen = false;

export async function searchPage({ parameters, signal }) {
  const query = parameters.get("q")?.trim() ?? "";
  const sort = Object.hasOwn(ORDERS, parameters.get("sort")) ? parameters.get("sort") : null;
  const exampleName = parameters.get("example");
  const example = examples.get(exampleName);
  if (exampleName && !example) return { title: "Search", element: exampleIsGone(exampleName) };

  const isSearch = Boolean(query || example);
  const feed = new Feed(query, example, signal, { sort, closest: isSearch || null });
  const titles = new Map([["none", "In no theme"]]);
  const themeTitle = (id) => titles.get(id) ?? id;
  const learnTitles = async () => (await api.themes()).forEach((theme) => titles.set(theme.id, theme.title));
  const [page] = await Promise.all([feed.firstPage(), learnTitles()]);

  const linkTo = (text) => links.search(text, exampleName, sort);
  const loose = page.reading.filter(({ text, negated }) => !negated && !/^[^\s"]+:/.test(text));
  const typed = loose.filter(({ without }) => ownTerms(without) < ownTerms(query));
  const title =
    (typed.length ? typed : loose).map(({ label }) => label).join(" ") || (isSearch ? "Search" : "Pictures");
  const facets = h("aside.facets", { "aria-label": "Filters" });
  const count = h("p.muted", { "aria-live": "polite" });
  const notice = h("div");
  const toggle = h(
    "button.button.filters",
    { onclick: () => showFacets(!areFacetsOpen) },
    icon("filter"),
    "Filters",
  );
  const isOneWord = page.reading.length === 1 && loose[0]?.kind === "word" && !example;
  const chips = h(
    "div.chips",
    {},
    example && exampleChip(example, query, signal),
    !isOneWord && readingChips(page.reading, themeTitle, linkTo),
  );
  const order = h(
    "select.order",
    {
      "aria-label": "Order",
      onchange: () => go(links.search(query, exampleName, order.value === "best" ? null : order.value)),
    },
    Object.entries(ORDERS).map(([value, name]) => h("option", { value, selected: value === sort }, name)),
  );
  const heading = h("header.heading", {}, h("h1", {}, title), count, chips, isSearch && order, toggle);
  const { element: grid, view } = results(feed, page, { byMonth: !isSearch, described });
  showFacets(areFacetsOpen);

  function showFacets(isOpen) {
    areFacetsOpen = facets.classList.toggle("open", isOpen);
    toggle.ariaExpanded = String(isOpen);
  }

  function described(first) {
    const { queued, pictures } = activity.status;
    count.textContent =
      counted(first.total, "picture") + (queued ? ` · ${queued.toLocaleString()} more being tagged` : "");
    if (!facets.matches(":hover, :focus-within"))
      fill(facets, facetGroups(first, query, themeTitle, linkTo, unfolded));
    facets.hidden = toggle.hidden = order.hidden = !first.total;
    heading.hidden = !first.total && !isSearch;
    const nothing = () =>
      isSearch && pictures ? noMatches(first, example, themeTitle, linkTo) : noPictures();
    fill(notice, remarks(first, linkTo), !first.total && nothing());
  }

  return {
    ...view,
    title,
    element: h("div.search-page", {}, heading, facets, h("div.hits", {}, notice, grid)),
    changed: () => learnTitles().then(view.changed),
  };
}

function exampleChip(file, query, signal) {
  const src = URL.createObjectURL(file);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  // The server reads formats, such as RAW, that a browser does not.
  const picture = h("img", { src, alt: "", onerror: () => picture.remove() });
  return removableChip(links.search(query), [picture, `Looks like ${file.name}`]);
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
  const { queued, method, failed, progress, held_up: heldUp } = activity.status;
  if (heldUp) {
    const why = h("a.button.primary", { href: "/status" }, "See why");
    return emptyState("warning", "Tagging is held up", "Nothing is lost: the pictures are waiting.", why);
  }
  if (queued) {
    const first = progress?.length
      ? stageText(progress[0])
      : "The first time, the model is downloaded and prepared. That takes a minute or two.";
    const text = method ? "They appear here as they are tagged." : first;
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
