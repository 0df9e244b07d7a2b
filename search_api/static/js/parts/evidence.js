// Why a picture has a tag: the training pictures behind it.

import { api } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { percent, quoted } from "../format.js";
import { links } from "../links.js";
import { tile } from "./tile.js";

export function evidence(picture, tag, confirm) {
  const reason = h("div");
  if (tag.source === "person")
    fill(reason, h("p", {}, "A person set this tag, here or in the file's keywords."));
  else explain(fill(reason, h("span.spinner")), picture, tag.word);
  return h(
    "div.evidence",
    { role: "region", "aria-label": `Why ${quoted(tag.word)}` },
    reason,
    h(
      "div.actions",
      {},
      tag.source === "model" && h("button.button.writes", { onclick: confirm }, icon("check"), "Confirm"),
      h("a.button", { href: links.word(tag.word) }, icon("search"), "Search"),
      h("a.button.writes", { href: links.review(tag.word) }, icon("review"), "Review"),
    ),
  );
}

async function explain(place, picture, word) {
  const explained = await api.picture(picture.id, true);
  const witnesses = explained.evidence.find((each) => each.word === word)?.pictures ?? [];
  const text = witnesses.length
    ? `The model learned ${quoted(word)} from these pictures:`
    : `No picture of yours taught this. The model goes by what ${quoted(word)} means.`;
  const tiles = witnesses.map((witness) => tile(witness, percent(witness.weight)));
  fill(place, h("p", {}, text), tiles.length > 0 && h("div.squares", {}, tiles));
}
