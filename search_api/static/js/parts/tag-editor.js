// A picture's tags: who set them, how sure the model is, and one gesture to add or remove each.

import { correct } from "../corrections.js";
import { fill, form, h, icon, iconButton } from "../dom.js";
import { percent, quoted } from "../format.js";
import { evidence } from "./evidence.js";
import { typedWords, wordsField } from "./words-field.js";

const SUGGESTIONS = 10;

/** `explaining(word)` is told which tag's evidence is open, if any. `accepted()` follows Accept all. */
export function tagEditor(picture, explaining, accepted) {
  const tags = h("div.chips", { role: "group", "aria-label": "Tags" });
  const explanation = h("div");
  const offers = h("div.writes");
  const { input, element: field } = wordsField("Add a tag", () => add(input.value));
  const adding = form("form.adding.writes", () => add(input.value), icon("plus"), field);
  const accepting = h(
    "button.link.writes",
    { onclick: acceptAll, title: "Accept the model's tags, and go to the next picture (A)" },
    "Accept all",
  );
  const element = h(
    "section.tag-editor",
    { tabindex: -1 },
    h("header", {}, h("h2", {}, "Tags"), accepting),
    tags,
    explanation,
    adding,
    offers,
  );
  const decide = (verdict, word) => () => correct({ ids: [picture.id] }, { [verdict]: [word] });
  const guessed = () => picture.tags.filter(({ source }) => source === "model").map(({ word }) => word);
  let explained = null;

  /** What was typed comes back if it is refused. */
  async function add(typed) {
    const words = typedWords(typed);
    if (!words.length) return;
    input.value = "";
    await correct({ ids: [picture.id] }, { add: words }).catch((error) => {
      input.value ||= typed;
      throw error;
    });
  }

  /** The words that are on the screen, which the model may have changed its mind about since. */
  async function acceptAll() {
    if (guessed().length) await correct({ ids: [picture.id] }, { add: guessed() });
    accepted();
  }

  function tagChip(tag) {
    const isYours = tag.source === "person";
    const attributes = {
      "aria-expanded": String(explained?.word === tag.word),
      title: isYours ? "Set by a person" : "Set by the model. Click to see why",
      onclick: () => explain(explained?.word === tag.word ? null : tag),
    };
    const label = isYours ? [icon("person"), tag.word] : [tag.word, h("small", {}, percent(tag.score))];
    const remove = iconButton("close", `Remove ${quoted(tag.word)}`, decide("remove", tag.word), ".writes");
    return h(`span.chip.tag.${tag.source}`, {}, h("button", attributes, label), remove);
  }

  function suggestion({ word, score }) {
    const attributes = { onclick: decide("add", word), "aria-label": `Add ${quoted(word)}` };
    return h("button.chip.suggestion", attributes, icon("plus"), word, h("small", {}, percent(score)));
  }

  function removed(word) {
    const label = `Allow ${quoted(word)} again`;
    return h(
      "button.chip",
      { onclick: decide("withdraw", word), title: label, "aria-label": label },
      h("s", {}, word),
      icon("undo"),
    );
  }

  function group(heading, chips) {
    return (
      chips.length > 0 && [
        h("h2", {}, heading),
        h("div.chips", { role: "group", "aria-label": heading }, chips),
      ]
    );
  }

  function explain(tag) {
    explained = tag;
    explaining(tag?.word);
    fill(explanation, tag && evidence(picture, tag, decide("add", tag.word)));
    draw();
    if (tag) explanation.scrollIntoView({ block: "nearest" });
  }

  /** The keyboard's place outlasts the chips, which are all made anew. */
  function draw() {
    const buttons = () => [...tags.querySelectorAll("button"), ...offers.querySelectorAll("button")];
    accepting.hidden = !guessed().length;
    const place = buttons().indexOf(document.activeElement);
    fill(tags, picture.tags.length ? picture.tags.map(tagChip) : h("p.muted", {}, whyNone(picture)));
    fill(
      offers,
      group("Suggestions", picture.suggestions.slice(0, SUGGESTIONS).map(suggestion)),
      group("Removed", picture.removed.map(removed)),
    );
    if (place >= 0) (buttons()[place] ?? element).focus({ preventScroll: true });
  }

  function update(latest) {
    if (JSON.stringify(latest) === JSON.stringify(picture)) return;
    picture = latest;
    const isStillThere = picture.tags.some(
      ({ word, source }) => word === explained?.word && source === explained.source,
    );
    if (isStillThere) draw();
    else explain(null);
  }

  draw();
  return { element, update, acceptAll, focus: () => input.focus() };
}

function whyNone({ status }) {
  return {
    queued: "Waiting to be tagged.",
    failed: "It could not be tagged.",
    done: "No tag is sure enough yet.",
  }[status];
}
