// Tags in and out of the library, retraining, its folders, and what has left it and can come back.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { h, icon } from "../dom.js";
import { chooseFiles } from "../dropping.js";
import { counted, number, percent, sentence } from "../format.js";
import { confirmed } from "../parts/confirm.js";
import { button, item, libraryTabs, named, panel, place, stageBar } from "../parts/panel.js";
import { recoveryPanels } from "../parts/recovery.js";

const PROBLEMS_SHOWN = 50;
const THRESHOLDS = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
const VOCABULARIES = [
  ["The same words", {}],
  ["Only people's words", { own_words: true }],
  ["Any word, with no list", { own_words: false, open_words: true }],
];

/** The long request that was made last, which outlasts the view: `{panel, name, outcome}`. */
let task = null;

export async function inAndOutPage() {
  const panels = place((...state) => [exporting(...state), importing(...state), training(...state)]);
  const recovery = recoveryPanels();

  async function changed() {
    const [report] = await Promise.all([api.report(), recovery.refresh()]);
    panels.update(task, task && !task.outcome ? activity.status.progress : [], report?.threshold);
  }

  await changed();
  const heading = h("header.heading", {}, h("h1", {}, "In and out"), libraryTabs());
  return {
    title: "In and out",
    element: h("div.page.narrow", {}, heading, recovery.urgent, panels.element, recovery.element),
    changed,
  };
}

/** `work` gives `{text, notes, problems}`. */
async function run(panel, name, work) {
  task = { panel, name };
  activity.expectChange();
  const outcome = await work().catch(({ message }) => ({ error: message }));
  task = { panel, name, outcome };
  activity.expectChange();
}

function taskPanel(heading, task, stages, choices) {
  const isBusy = Boolean(task && !task.outcome);
  const choice = ([name, text, ...controls]) => {
    for (const control of controls) control.disabled = isBusy;
    return item([h("strong", {}, name), h("p.muted", {}, text)], controls);
  };
  const news =
    task?.panel === heading &&
    (isBusy ? (stages.length ? stages : [{ name: task.name }]).map(stageBar) : report(task.outcome));
  return panel(heading, [h("ul.items.whole", {}, choices.map(choice)), news]);
}

function report({ error, text, notes = [], problems = [] }) {
  if (error) return h("p.advice.held-up", { role: "alert" }, sentence(error));
  const problem = ({ path, error }) => item([named(path), h("p.error", {}, sentence(error))]);
  const rest = problems.length - PROBLEMS_SHOWN;
  return [
    h(
      "div.advice",
      { role: "status" },
      h("strong", {}, text),
      notes.map((note) => h("p", {}, note)),
    ),
    problems.length > 0 && h("ul.items", {}, problems.slice(0, PROBLEMS_SHOWN).map(problem)),
    rest > 0 && h("p.muted", {}, `And ${number(rest)} more.`),
  ];
}

function exporting(task, stages) {
  const download = (format, label) =>
    h("a.button", { href: api.exportAddress(format), download: true }, icon("download"), label);
  const write = async () => {
    const detail = "Sidecars that are there are merged, and the pictures themselves are never changed.";
    if (!(await confirmed("Write a sidecar beside each picture?", detail, "Write", "primary"))) return;
    await run("Export", "Writing sidecars", async () => {
      const { written, failures, notes } = await api.writeSidecars();
      return { text: `Wrote ${counted(written, "sidecar")}.`, notes, problems: failures };
    });
  };
  return taskPanel("Export", task, stages, [
    ["Spreadsheet", "Every picture with its tags, for Excel and the like.", download("csv", "Download CSV")],
    [
      "Backup",
      "All that people have said of the pictures. It does not hold the pictures.",
      download("jsonl", "Download a backup"),
    ],
    ["Sidecars", "XMP files that Lightroom, digiKam and darktable read.", button("Write sidecars", write)],
  ]);
}

function importing(task, stages) {
  const send = (field) => () =>
    chooseFiles({}, ([file]) =>
      run("Import", `Reading ${file.name}`, () => api.learnFrom(field, file).then(learned)),
    );
  return taskPanel("Import", task, stages, [
    [
      "Label file",
      "A table or a JSON file that gives keywords or captions to pictures of the library, by path or name.",
      button("Choose a label file", send("file")),
    ],
    [
      "Backup",
      "Brings back the tags and corrections in it. Decisions that you have made since then stand.",
      button("Restore a backup", send("file")),
    ],
    [
      "Closed vocabulary",
      "A list with one word a line. The library then uses no other words.",
      button("Choose a list", send("words")),
    ],
  ]);
}

function training(task, stages, threshold = 0.5) {
  const train = (request) => run("Training", "Training", () => api.learn(request).then(learned));
  const option = (value) =>
    h("option", { value, selected: value === threshold }, `Show tags from ${percent(value)}`);
  const sureness = h(
    "select",
    { "aria-label": "Threshold" },
    [...new Set([...THRESHOLDS, threshold])].sort().map(option),
  );
  const words = h(
    "select",
    { "aria-label": "Vocabulary" },
    VOCABULARIES.map(([label]) => h("option", {}, label)),
  );
  const retrain = () => train({ threshold: Number(sureness.value), ...VOCABULARIES[words.selectedIndex][1] });
  return taskPanel("Training", task, stages, [
    [
      "Retrain",
      "The model follows each correction at once, and retrains by itself now and then. A higher threshold shows fewer tags, and fewer wrong ones.",
      sureness,
      words,
      button("Retrain now", retrain),
    ],
    [
      "Go back",
      "To the model, the label file's tags and the vocabulary from before the last training that you asked for.",
      button([icon("undo"), "Undo the last training"], () => train({ undo: true })),
    ],
  ]);
}

function learned({ labelled, report, before, after, skipped, notes }) {
  const right = (quality) => quality?.precision_shown && percent(quality.precision_shown);
  const was = right(before) ? `, against ${right(before)} before` : "";
  const text = [
    labelled && `Took in the tags of ${counted(labelled, "picture")}.`,
    `The model knows ${counted(report.words, "word")}.`,
    right(after) && `${right(after)} of its shown tags are right${was}.`,
    skipped.length && `${counted(skipped.length, "row")} left out:`,
  ];
  return { text: text.filter(Boolean).join(" "), notes, problems: skipped };
}
