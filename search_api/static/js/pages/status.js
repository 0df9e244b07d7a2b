// How the library is doing: its backlog, what has gone wrong, the latest corrections, and its model.

import { abilities } from "../abilities.js";
import { activity } from "../activity.js";
import { api } from "../api.js";
import { described, forget, undo } from "../corrections.js";
import { h, icon, iconButton } from "../dom.js";
import { counted, fileName, moment, number, percent, quoted, sentence } from "../format.js";
import { allWell, button, item, libraryTabs, named, panel, place, stageBar } from "../parts/panel.js";
import { qualityTable } from "../parts/quality-table.js";
import { toast } from "../parts/toast.js";

const CORRECTIONS_SHOWN = 8;
const JOBS = {
  read: "Pictures to read",
  compare: "Rewritten files to check",
  tag: "Pictures to tag",
  correct: "Large corrections",
  spread: "Corrections to pass on",
  regions: "Pictures to look through for small things",
  ocr: "Pictures whose text is to be read",
  ocr_survey: "Batches to look through for text",
  reread: "Batches whose metadata is read again",
  reword: "Batches with changed words",
  retag: "Batches to tag with the new model",
  upkeep: "Snapshots and tidying",
  learn: "Trainings",
  vectors: "Rebuilds of the vector file",
};
const INCIDENTS = { upload: "The upload was refused: " };

export async function statusPage() {
  const places = {
    figures: place(figures),
    keptAside: place(keptAside),
    backlog: place(backlog),
    failures: place(failures),
    corrections: place(corrections),
    model: place(model),
    words: place((words) => words.length > 0 && panel("Quality by word", qualityTable(words))),
  };
  const lists = () => [api.failures(), api.incidents(), api.corrections(CORRECTIONS_SHOWN)];

  async function changed() {
    const [report, failed, noted, made] = await Promise.all([
      api.report(),
      ...(abilities.read_only ? [] : lists()),
    ]);
    const { status } = activity;
    const { method, encoder, changes } = status;
    places.figures.update([
      ["Searchable", number(status.done)],
      ["Waiting", number(status.queued)],
      ["Taggings in the last minute", number(status.rate)],
      ["Failed", number(failed?.total ?? status.failed)],
      ["Training pictures", number(status.examples)],
    ]);
    places.keptAside.update(status.kept_aside);
    places.backlog.update(status.jobs, status.progress, status.held_up);
    if (failed) places.failures.update(failed, noted, status.damage);
    if (made) places.corrections.update(made);
    places.model.update({ method, encoder, changes }, report);
    places.words.update(report?.by_word ?? []);
  }

  await activity.look();
  await changed();
  const heading = h(
    "header.heading",
    {},
    h("h1", {}, "Status"),
    h("p.muted", {}, activity.status.library),
    !abilities.read_only && libraryTabs(),
  );
  const elements = Object.values(places).map(({ element }) => element);
  return { title: "Status", element: h("div.page.narrow", {}, heading, elements), changed };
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

function alarm(heading, cause) {
  return h("div.advice.held-up", { role: "alert" }, h("strong", {}, heading), h("p", {}, sentence(cause)));
}

function keptAside(count) {
  if (!count) return null;
  const text = `The tags of ${counted(count, "picture")} may not have followed an edit or a move.`;
  return panel("Kept aside", h("p.muted", {}, text), h("a.button", { href: "/in-and-out" }, "See them"));
}

function backlog(jobs, stages, heldUp) {
  const rows = Object.entries(jobs).map(([kind, count]) => [JOBS[kind] ?? kind, number(count)]);
  if (!rows.length && !stages.length) return panel("Backlog", allWell("Nothing is waiting."));
  if (!heldUp) return panel("Backlog", [stages.map(stageBar), facts(rows)], h("span.spinner"));
  const cause = alarm("Work is held up. It goes on by itself once this is put right:", heldUp);
  return panel("Backlog", [cause, facts(rows)]);
}

function failures(failed, noted, damage) {
  if (!failed.total && !noted.total && !damage) return panel("Failures", allWell("Nothing has failed."));
  const retry = async () => {
    toast(`Trying ${number((await api.retry()).retried)} again`);
    activity.expectChange();
  };
  const dismiss = async () => {
    await api.dismissIncidents();
    activity.expectChange();
  };
  const cause = (text) => h("p.error", {}, sentence(text));
  const failure = ({ path, error, id }) =>
    item(
      [named(path), cause(error)],
      id && iconButton("delete", `Delete ${fileName(path)}`, () => forget([id])),
    );
  const incident = (each) => item([named(each.path), cause((INCIDENTS[each.kind] ?? "") + each.cause)]);
  const items = [...failed.failures.map(failure), ...noted.incidents.map(incident)];
  const rest = failed.total + noted.total - items.length;
  const command = h("code", {}, "themetag status --json");
  return panel(
    "Failures",
    [
      damage && alarm("The library is damaged:", damage),
      h("ul.items", {}, items),
      rest > 0 && h("p.muted", {}, `And ${number(rest)} more, which `, command, " lists."),
    ],
    h(
      "div.actions",
      {},
      noted.total > 0 && button("Dismiss notices", dismiss),
      failed.total > 0 && button([icon("undo"), "Retry all"], retry),
    ),
  );
}

function corrections(made) {
  const line = (correction) => {
    const { query, undone, remaining } = correction;
    const text = described(correction);
    const when = moment(correction.made) + (query ? ` · in ${quoted(query)}` : "");
    return item(
      [h("p", {}, undone && !remaining ? h("s", {}, text) : text), h("small", {}, when)],
      undone ? h("small", {}, "Undone") : button("Undo", () => undo(correction)),
    );
  };
  return made.length > 0 && panel("Latest corrections", h("ul.items", {}, made.map(line)));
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
      ["Shows tags from", percent(report.threshold)],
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
