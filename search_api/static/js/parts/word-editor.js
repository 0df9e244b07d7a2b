// A dialog for all that can be decided about one word.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { form, h } from "../dom.js";
import { counted, number, quoted, sentence } from "../format.js";
import { completing } from "./completion.js";
import { toast } from "./toast.js";
import { asTyped, typedWords, wordsField } from "./words-field.js";

const SPREADING = [
  ["auto", "Where the pictures support it"],
  [true, "Yes, suggest it for similar pictures"],
  [false, "No, only where people put it"],
];

/** Says what was done to the word list, and offers to undo it for as long as it is the last change. */
export async function wordsChanged(text) {
  activity.expectChange();
  const list = await api.wordList();
  toast(text, async () => {
    if ((await api.wordList()) !== list) throw new Error("The words have been changed again since then.");
    await undoWordChange();
  });
}

export async function undoWordChange() {
  await api.undoWordChange();
  activity.expectChange();
}

export function editWord({ word, synonyms, broader, people, model, banned, spread }) {
  const name = completing("Name", (chosen) => (name.input.value = chosen));
  const above = wordsField("Broader words");
  name.input.value = word;
  above.input.placeholder = "None";
  const aboveAtFirst = (above.input.value = broader.map(asTyped).join(", "));
  const option = ([value, label]) => h("option", { selected: value === (spread ?? "auto") }, label);
  const spreading = h("select", { "aria-label": "Spreads" }, SPREADING.map(option));
  const error = h("p.error", { role: "alert", hidden: true });

  /** A refusal is shown in the dialog, which keeps what was typed. */
  async function send(change, outcome) {
    try {
      await wordsChanged(outcome(await api.changeWord(word, change)));
      dialog.close();
    } catch ({ message }) {
      Object.assign(error, { hidden: false, textContent: sentence(message) });
    }
  }

  function save() {
    const [rename, [chosen]] = [name.input.value.trim(), SPREADING[spreading.selectedIndex]];
    const change = {
      ...(rename !== word && { rename }),
      ...(above.input.value !== aboveAtFirst && { broader: typedWords(above.input.value) }),
      ...(chosen !== (spread ?? "auto") && { spread: chosen }),
    };
    if (!Object.keys(change).length) return dialog.close();
    const outcome = (now) =>
      "rename" in change ? `${quoted(word)} is now ${quoted(now.word)}` : `Changed ${quoted(word)}`;
    return send(change, outcome);
  }

  const ban = () => send({ ban: !banned }, () => `${banned ? "Allowed" : "Banned"} ${quoted(word)}`);
  const field = (label, control, hint) =>
    h("div.field", {}, h("strong", { "aria-hidden": "true" }, label), control, hint && h("small", {}, hint));
  const also = synonyms.length ? ` Also called ${synonyms.join(", ")}.` : "";
  const dialog = h(
    "dialog.word-editor",
    { "aria-label": word, onclose: () => dialog.remove() },
    h("h2", {}, word),
    h("p.muted", {}, `On ${counted(people, "picture")} by people, and ${number(model)} by the model.${also}`),
    form(
      "form",
      save,
      field("Name", name.element, "Give it another word's name to merge the two."),
      field("Broader words", above.element, "A search for a broader word finds this one too."),
      field("Spreads", spreading),
      error,
      h(
        "div.actions",
        {},
        h(`button.button${banned ? "" : ".no"}`, { type: "button", onclick: ban }, banned ? "Allow" : "Ban"),
        h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        h("button.button.primary", {}, "Save"),
      ),
    ),
  );
  document.body.appendChild(dialog).showModal();
  name.input.select();
}
