// How the library is doing: its backlog, its failures, and its model.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { counted, fileName, folderOf, number, percent, sentence } from "../format.js";
import { qualityTable } from "../parts/quality-table.js";
import { toast } from "../parts/toast.js";

const JOBS = {
  read: "Pictures to read",
  compare: "Rewritten files to check",
  tag: "Pictures to tag",
  spread: "Corrections to pass on",
  regions: "Pictures to look through for small things",
  ocr: "Pictures whose text is to be read",
  ocr_survey: "Batches to look through for text",
  reread: "Batches whose metadata is read again",
  retag: "Batches to tag with the new model",
  learn: "Trainings",
  vectors: "Rebuilds of the vector file",
};

export async function statusPage() {
  const places = {
    figures: h("div"),
    backlog: h("div"),
    failures: h("div"),
    model: h("div"),
    words: h("div"),
  };
  const drawn = new Map();

  /** Only what differs is drawn again, so that a table keeps its order and a button its focus. */
  function update(name, draw, ...data) {
    if (drawn.get(name) !== JSON.stringify(data)) fill(places[name], draw(...data));
    drawn.set(name, JSON.stringify(data));
  }

  async function changed() {
    const [failed, report] = await Promise.all([api.failures(), api.report()]);
    const { done, queued, rate, jobs, held_up: heldUp, method, encoder, examples, changes } = activity.status;
    update("figures", figures, [
      ["Searchable", number(done)],
      ["Waiting", number(queued)],
      ["Taggings in the last minute", number(rate)],
      ["Failed", number(failed.total)],
      ["Training pictures", number(examples)],
    ]);
    update("backlog", backlog, jobs, heldUp);
    update("failures", failures, failed);
    update("model", model, { method, encoder, changes }, report);
    update(
      "words",
      (words) => words.length > 0 && panel("Quality by word", qualityTable(words)),
      report?.by_word ?? [],
    );
  }

  await activity.look();
  await changed();
  const heading = h("header.heading", {}, h("h1", {}, "Status"), h("p.muted", {}, activity.status.library));
  return { title: "Status", element: h("div.page.status-page", {}, heading, Object.values(places)), changed };
}

function panel(heading, content, action) {
  return h(
    "section.panel",
    { "aria-label": heading },
    h("header", {}, h("h2", {}, heading), action),
    content,
  );
}

function figures(pairs) {
  return h(
    "div.figures",
    {},
    pairs.map(([name, value]) => h("p", {}, h("strong", {}, value), h("small", {}, name))),
  );
}

function facts(pairs) {
  return h(
    "dl",
    {},
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

function allWell(text) {
  return h("p.well", {}, icon("check"), text);
}

function backlog(jobs, heldUp) {
  const rows = Object.entries(jobs).map(([kind, count]) => [JOBS[kind] ?? kind, number(count)]);
  if (!rows.length) return panel("Backlog", allWell("Nothing is waiting."));
  if (!heldUp) return panel("Backlog", facts(rows), h("span.spinner"));
  const cause = h(
    "div.advice.held-up",
    { role: "alert" },
    h("strong", {}, "Work is held up. It goes on by itself once this is put right:"),
    h("p", {}, sentence(heldUp)),
  );
  return panel("Backlog", [cause, facts(rows)]);
}

function failures({ total, failures: listed }) {
  if (!total) return panel("Failures", allWell("Nothing has failed."));
  const retry = async () => {
    toast(`Trying ${number((await api.retry()).retried)} again`);
    activity.expectChange();
  };
  const item = ({ path, error }) =>
    h("li", {}, h("strong", {}, fileName(path)), h("small", {}, folderOf(path)), h("p", {}, sentence(error)));
  const rest =
    total > listed.length &&
    h(
      "p.muted",
      {},
      `And ${number(total - listed.length)} more, which `,
      h("code", {}, "themetag status --json"),
      " lists.",
    );
  return panel(
    "Failures",
    [h("ul.failures", {}, listed.map(item)), rest],
    h("button.button.writes", { onclick: retry }, icon("undo"), "Retry all"),
  );
}

function model({ method, encoder, changes }, report) {
  if (!report)
    return panel("Model", h("p.muted", {}, "The library makes its model when the first picture arrives."));
  const { quality, words, themes, advice, unseen_words: unseen } = report;
  return panel("Model", [
    facts([
      ["Method", method],
      ["Encoder", encoder],
      ["Knows", `${counted(words, "word")} and ${counted(themes, "theme")}`],
      ["Also follows", `${counted(changes, "change")} to people's tags since its training`],
      ...(unseen.length ? [["Cannot see", unseen.join(", ")]] : []),
    ]),
    quality
      ? measured(quality)
      : h(
          "p.muted",
          {},
          "Its quality is measured once it has been trained on enough pictures with keywords of your own.",
        ),
    advice.map((text) => h("p.advice", {}, text)),
  ]);
}

function measured(quality) {
  const shares = [
    ["Shown tags that are right", quality.precision_shown],
    ["True tags that are shown", quality.recall_shown],
    ["F1 with five tags a picture", quality.f1_at_5],
    ["Mean average precision", quality.mean_ap],
  ];
  return [
    figures(shares.map(([name, share]) => [name, share === null ? "–" : percent(share)])),
    h(
      "p.muted",
      {},
      `Measured on ${counted(quality.pictures, "picture")} of yours, each held out of the training.`,
    ),
  ];
}
