// Reviewing a word: a screenful of the model's suggestions at a time. Untick the wrong ones, accept the rest.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { changes } from "../changes.js";
import { undo } from "../corrections.js";
import { fill, h, icon } from "../dom.js";
import { counted, number, quoted } from "../format.js";
import { links, term } from "../links.js";
import { emptyState } from "../parts/empty.js";
import { sheet, sheetSize } from "../parts/sheet.js";
import { toast, undoLast } from "../parts/toast.js";
import { narrowing, wordChoice } from "../parts/word-choice.js";

const OFFERED_WORDS = 18;
const MOST_FETCHED = 1000;

export function reviewPage({ parameters, signal }) {
  const word = parameters.get("word")?.trim();
  return word ? reviewView(word, parameters.get("q") ?? "", signal) : choiceView();
}

async function choiceView() {
  const { words } = await api.vocabulary();
  const waiting = words.filter(({ model }) => model).sort((one, other) => other.model - one.model);
  const offers = (some) =>
    some.slice(0, OFFERED_WORDS).map(({ word, model }) => ({ word, note: number(model) }));
  return wordChoice({
    title: "Review",
    emblem: "review",
    heading: "Review the model's suggestions",
    text: "Choose a word. Untick the pictures that are wrong and accept the rest, a screenful at a time. Each answer teaches the model.",
    label: "A word",
    linkTo: links.review,
    groups: {
      "Your words": offers(waiting.filter(({ people }) => people)),
      "The model's own": offers(waiting.filter(({ people }) => !people)),
    },
  });
}

async function reviewView(word, query, signal) {
  const pictures = sheet(drawActions, answer);
  const skipped = new Set();
  const counts = h("p.muted", { "aria-live": "polite" });
  const end = h("div");
  const verdict = h("span");
  const key = (name) => h("kbd", { "aria-hidden": "true" }, name);
  const confirm = h("button.button.primary", { onclick: answer }, verdict, key("Enter"));
  const flip = h("span");
  const actions = h(
    "div.actions",
    {},
    h("p.muted.hints", {}, key("Space"), "untick", key("S"), "skip", key("L"), "look closer"),
    h("button.button", { onclick: pictures.flipAll }, flip, key("X")),
    confirm,
  );
  const element = h(
    "div.page.review",
    {},
    h(
      "header.heading",
      {},
      h("h1", {}, `Is this ${quoted(word)}?`),
      counts,
      narrowing("Only among…", query, (text) => links.review(word, text)),
    ),
    pictures.element,
    end,
    actions,
  );
  let work = null;
  let waiting = 0;

  /** One thing at a time, so that an undo never overtakes its answer. */
  function inTurn(task) {
    element.ariaBusy = String(Boolean((waiting += 1)));
    work = Promise.allSettled([work]).then(task);
    return work.finally(() => (element.ariaBusy = String(Boolean((waiting -= 1)))));
  }

  const having = (wanted, entries = pictures.entries()) =>
    entries.filter((entry) => entry.verdict === wanted).map(({ picture }) => picture.id);

  function drawActions() {
    const [yes, no] = [having("yes").length, having("no").length];
    const parts = [yes && `accept ${yes}`, no && `reject ${no}`].filter(Boolean);
    verdict.textContent = parts.join(", ").replace(/^./, (first) => first.toUpperCase()) || "Next";
    flip.textContent = yes ? "Untick all" : "Tick all";
    pictures.element.hidden = actions.hidden = !pictures.entries().length;
  }

  function drawCounts({ total, tagged }) {
    const theirs = links.search(`${term(word)} source:person`);
    fill(counts, `${counted(total, "suggestion")} · `, h("a", { href: theirs }, `${number(tagged)} tagged`));
  }

  async function load() {
    const size = sheetSize();
    const room = size.columns * size.rows;
    const page = await api.review({ word, q: query, limit: Math.min(room + skipped.size, MOST_FETCHED) });
    const shown = page.hits.filter(({ id }) => !skipped.has(id)).slice(0, room);
    await pictures.show(
      shown.map((picture) => ({ picture })),
      size,
    );
    drawCounts(page);
    fill(end, !shown.length && nothingLeft(word, query, skipped.size));
  }

  /** A second press while the next screenful is on its way would answer for pictures not yet seen. */
  async function answer() {
    const entries = pictures.entries();
    if (waiting || !entries.length) return;
    await inTurn(async () => {
      const [yes, no, skips] = ["yes", "no", "skip"].map((wanted) => having(wanted, entries));
      const made = await api.answer(word, yes, no);
      for (const id of skips) skipped.add(id);
      activity.expectChange();
      toast(`Accepted ${yes.length} and rejected ${no.length}`, () => inTurn(() => takeBack(made, entries)));
      await load().catch(async (error) => {
        await pictures.show([], sheetSize());
        throw error;
      });
    });
    pictures.focus();
  }

  async function takeBack(made, entries) {
    await undo(made);
    for (const id of having("skip", entries)) skipped.delete(id);
    fill(end);
    await pictures.show(entries, sheetSize());
    pictures.focus();
  }

  /** The pictures stay while a person is judging them. */
  async function changed() {
    if (waiting) return;
    if (!pictures.entries().length) return inTurn(load);
    const before = work;
    const page = await api.review({ word, q: query, limit: 0 });
    if (work === before) drawCounts(page);
  }

  function dropGone({ detail }) {
    const left = () => pictures.entries().filter(({ picture }) => detail.get(picture.id) !== null);
    if (left().length < pictures.entries().length) inTurn(() => pictures.show(left(), sheetSize()));
  }

  await load();
  changes.addEventListener("pictures", dropGone, { signal });
  return {
    title: `Review ${word}`,
    element,
    focus: pictures,
    changed,
    repeating: pictures.repeating,
    keys: { ...pictures.keys, u: undoLast },
  };
}

function nothingLeft(word, query, skipped) {
  const text = skipped
    ? `Only the ${counted(skipped, "picture")} that you skipped are left. They come back next time.`
    : `The model has no suggestion of ${quoted(word)}${query && ` among ${quoted(query)}`} now. Teaching it helps it to find more.`;
  return emptyState(
    "check",
    "Nothing left to review",
    text,
    h("a.button", { href: links.teach(word) }, icon("teach"), `Teach ${quoted(word)}`),
    h("a.button.primary", { href: "/review" }, "Review another word"),
  );
}
