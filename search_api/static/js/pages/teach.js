// Teaching a word: choosing it, then saying yes or no to the pictures that the model is least sure of.

import { api } from "../api.js";
import { tagOf } from "../corrections.js";
import { fill, form, h, icon } from "../dom.js";
import { altText, counted, number, percent, quoted } from "../format.js";
import { Lesson } from "../lesson.js";
import { links, term } from "../links.js";
import { completing } from "../parts/completion.js";
import { emptyState } from "../parts/empty.js";
import { tile } from "../parts/tile.js";
import { go } from "../router.js";

const OFFERED_WORDS = 16;
const ENOUGH_TO_JUDGE = 3;
const MATCHES_FETCHED = 200;
const MATCHES_SHOWN = 12;

export function teachPage({ parameters }) {
  const word = parameters.get("word")?.trim();
  return word ? lessonView(word, parameters.get("q") ?? "") : choiceView();
}

async function choiceView() {
  const [common, report] = await Promise.all([api.words("", OFFERED_WORDS), api.report()]);
  const weakest = (report?.by_word ?? [])
    .filter(({ pictures }) => pictures >= ENOUGH_TO_JUDGE)
    .sort((one, other) => one.average_precision - other.average_precision);
  const begin = (word) => word && go(links.teach(word));
  const { input, element: field } = completing("A word, old or new", begin);
  const group = (heading, words) =>
    words.length
      ? [
          h("h3", {}, heading),
          h(
            "div.chips",
            {},
            words.map((word) => h("a.chip", { href: links.teach(word) }, word)),
          ),
        ]
      : [];
  const element = emptyState(
    "teach",
    "Teach the model a word",
    "Choose a word, or make one up: a place, a pet, a style. Answer yes or no to a few pictures, and it finds the rest.",
    form("form.actions", () => begin(input.value.trim()), field, h("button.button.primary", {}, "Start")),
  );
  element.append(
    ...group(
      "Needs it most",
      weakest.slice(0, OFFERED_WORDS / 2).map(({ word }) => word),
    ),
    ...group(
      "Common in your library",
      common.map(({ value }) => value),
    ),
  );
  return { title: "Teach", element, focus: input };
}

async function lessonView(word, query) {
  const lesson = new Lesson(word, query);
  const stage = h("div.stage");
  const tally = h("p.muted", { "aria-live": "polite" });
  const matches = matchesOf(word);
  const actions = {
    no: () => lesson.answer("remove"),
    skip: () => lesson.answer(null),
    yes: () => lesson.answer("add"),
    undo: () => lesson.undo(),
  };
  const button = (classes, action, key, ...label) =>
    h(
      `button.button${classes}`,
      { onclick: actions[action] },
      label,
      h("kbd", { "aria-hidden": "true" }, key),
    );
  const undo = button("", "undo", "U", icon("undo"), "Undo");
  const answers = [
    button(".no", "no", "N", icon("close"), "No"),
    button(".primary", "yes", "Y", icon("check"), "Yes"),
    button("", "skip", "S", "Skip"),
  ];
  let asked = null;

  function draw() {
    const [picture, next] = lesson.queue;
    if (picture !== asked) fill(stage, picture ? question(picture) : nothingLeft(word, query));
    asked = picture;
    if (next) new Image().src = api.preview(next);
    for (const answer of answers) answer.disabled = !picture;
    undo.disabled = !lesson.answers.length;
    tally.textContent = `${number(lesson.count("add"))} yes · ${number(lesson.count("remove"))} no`;
  }

  const changed = () => Promise.all([lesson.refill(), matches.refresh()]);
  lesson.addEventListener("change", draw);
  await changed();
  const heading = h(
    "header.heading",
    {},
    h("h1", {}, `Is this ${quoted(word)}?`),
    tally,
    narrowing(word, query),
  );
  const asking = h("section.asking", {}, heading, stage, h("div.actions", {}, answers, undo));
  return {
    title: `Teach ${word}`,
    element: h("div.page.lesson", {}, asking, matches.element),
    changed,
    keys: {
      n: actions.no,
      arrowleft: actions.no,
      y: actions.yes,
      arrowright: actions.yes,
      s: actions.skip,
      u: actions.undo,
    },
  };
}

function question(picture) {
  const belief = picture.score ? `The model says ${percent(picture.score)}` : "The model has no opinion yet";
  return [h("img", { src: api.preview(picture), alt: altText(picture) }), h("span.badge", {}, belief)];
}

function nothingLeft(word, query) {
  const text = query
    ? `No other picture matches ${quoted(query)}.`
    : "There is no picture left to ask about.";
  return emptyState(
    "check",
    "That is all",
    text,
    h(
      "a.button",
      { href: query ? links.teach(word) : "/teach" },
      query ? "Ask about all pictures" : "Teach another word",
    ),
  );
}

/** A made-up word has no doubtful pictures until it has a first example, which a search helps to find. */
function narrowing(word, query) {
  const label = "Ask only about…";
  const input = h("input", {
    type: "search",
    value: query,
    placeholder: label,
    "aria-label": label,
    title: "Any search, such as: dog taken:2024",
  });
  return form("form", () => go(links.teach(word, input.value.trim())), input);
}

function matchesOf(word) {
  const summary = h("p.muted");
  const tiles = h("div.squares");
  const all = h("a", { href: links.word(word) }, "See all");
  const isYours = (picture) => tagOf(picture, word)?.source === "person";
  let atFirst = null;
  let drawn = null;
  let turn = 0;

  function badge(picture) {
    const tag = tagOf(picture, word);
    return isYours(picture) ? "yours" : tag ? percent(tag.score) : "maybe";
  }

  async function refresh() {
    const mine = ++turn;
    const { total, hits } = await api.search({ q: term(word), limit: MATCHES_FETCHED, facets: false });
    if (mine !== turn) return;
    atFirst ??= total;
    summary.textContent = `Search finds ${counted(total, "picture")}${total === atFirst ? "" : `, against ${number(atFirst)} when you began`}.`;
    const shown = hits.toSorted((one, other) => isYours(one) - isYours(other)).slice(0, MATCHES_SHOWN);
    const look = shown.map((picture) => picture.id + badge(picture)).join();
    if (look !== drawn)
      fill(
        tiles,
        shown.map((picture) => tile(picture, badge(picture))),
      );
    drawn = look;
  }

  const element = h(
    "section.matches",
    { "aria-label": "Matches" },
    h("header", {}, h("h2", {}, "What the model finds"), all),
    summary,
    tiles,
  );
  return { element, refresh };
}
