// Choosing a word to review or to teach, and the pictures to be asked about.

import { form, h } from "../dom.js";
import { go } from "../router.js";
import { completing } from "./completion.js";
import { emptyState } from "./empty.js";
import { tabs } from "./panel.js";

/** `linkTo(word)` gives a word's address. `groups` has a list of `{word, note}` for each heading. */
export function wordChoice({ title, emblem, heading, text, label, linkTo, groups }) {
  const begin = (word) => word && go(linkTo(word));
  const { input, element: field } = completing(label, begin);
  const chip = ({ word, note }) => h("a.chip", { href: linkTo(word) }, word, note && h("small", {}, note));
  const start = form(
    "form.actions",
    () => begin(input.value.trim()),
    field,
    h("button.button.primary", {}, "Start"),
  );
  const choice = emptyState(emblem, heading, text, start);
  for (const [name, words] of Object.entries(groups))
    if (words.length) choice.append(h("h3", {}, name), h("div.chips", {}, words.map(chip)));
  const element = h("div.page.word-choice", {}, tabs(["/review", "Review"], ["/teach", "Teach"]), choice);
  return { title, element, focus: input };
}

/** `linkTo(query)` gives the address of the same view among a query's hits. */
export function narrowing(label, query, linkTo) {
  const input = h("input", {
    type: "search",
    value: query,
    placeholder: label,
    "aria-label": label,
    title: "Any search, such as: dog taken:2024",
  });
  return form("form", () => go(linkTo(input.value.trim())), input);
}
