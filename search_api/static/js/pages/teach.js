// Teaching a word: choosing it, then saying yes or no to the pictures that the model is least sure of.

import { api } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { altText, counted, number, percent, quoted } from "../format.js";
import { Lesson } from "../lesson.js";
import { links } from "../links.js";
import { emptyState } from "../parts/empty.js";
import { tile } from "../parts/tile.js";
import { narrowing, wordChoice } from "../parts/word-choice.js";

const OFFERED_WORDS = 16;
const ENOUGH_TO_JUDGE = 3;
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
  return wordChoice({
    title: "Teach",
    emblem: "teach",
    heading: "Teach the model a word",
    text: "Choose a word, or make one up: a place, a pet, a style. Answer yes or no to a few pictures, and it finds the rest.",
    label: "A word, old or new",
    linkTo: links.teach,
    groups: {
      "Needs it most": weakest.slice(0, OFFERED_WORDS / 2),
      "Common in your library": common.map(({ value }) => ({ word: value })),
    },
  });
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
    narrowing("Ask only about…", query, (text) => links.teach(word, text)),
    matches.hint,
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

function matchesOf(word) {
  const summary = h("p.muted");
  const tiles = h("div.squares");
  const review = h("a", { href: links.review(word) }, "Review all");
  const hint = h(
    "p.advice",
    { hidden: true },
    `The model needs a first example. Look for one with “Ask only about…”, as in: brown dog, or July 2024.`,
  );
  let atFirst = null;
  let drawn = null;
  let turn = 0;

  async function refresh() {
    const mine = ++turn;
    const { total, tagged, hits } = await api.review({ word, limit: MATCHES_SHOWN });
    if (mine !== turn) return;
    atFirst ??= total;
    const change = total === atFirst ? "" : `, against ${number(atFirst)} when you began`;
    summary.textContent = `${counted(total, "suggestion")}${change}. People have tagged ${number(tagged)}.`;
    hint.hidden = Boolean(total || tagged);
    review.hidden = !total;
    const look = hits.map(({ id, score }) => id + percent(score)).join();
    if (look !== drawn)
      fill(
        tiles,
        hits.map((picture) => tile(picture, percent(picture.score))),
      );
    drawn = look;
  }

  const element = h(
    "section.matches",
    { "aria-label": "Matches" },
    h("header", {}, h("h2", {}, "What the model finds"), review),
    summary,
    tiles,
  );
  return { element, hint, refresh };
}
