// A text field that offers the library's words as one types.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";

const OFFERED = 8;

let fields = 0;

/**
 * `chosen(word)` is called for an offer that is taken. `prefixOf` gives the part of the text to complete,
 * and `offersFor(prefix, limit)` fetches its offers.
 */
export function completing(label, chosen, prefixOf = (text) => text.trim(), offersFor = api.words) {
  const id = `offers-${(fields += 1)}`;
  const list = h("ul.offers", { id, role: "listbox", "aria-label": "Words", hidden: true });
  const input = h("input", {
    role: "combobox",
    placeholder: label,
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    autocomplete: "off",
    autocapitalize: "off",
    oninput: offer,
    onkeydown: pressKey,
    onblur: () => show([]),
  });
  let words = [];
  let active = -1;
  let turn = 0;

  async function offer() {
    const mine = ++turn;
    mark(-1);
    const prefix = prefixOf(input.value);
    const found = prefix ? await offersFor(prefix, OFFERED) : [];
    if (mine === turn) show(found);
  }

  function show(found) {
    turn += 1;
    words = found;
    fill(list, words.map(option));
    list.hidden = !words.length;
    input.ariaExpanded = String(!list.hidden);
    mark(-1);
  }

  function option({ value, pictures }, place) {
    const attributes = {
      id: `${id}-${place}`,
      role: "option",
      // Or the field would lose the focus, and close the list, before the click.
      onmousedown: (event) => event.preventDefault(),
      onclick: () => take(value),
    };
    return h("li", attributes, h("span", {}, value), h("small", {}, number(pictures)));
  }

  function mark(place) {
    active = place;
    [...list.children].forEach((item, index) => (item.ariaSelected = String(index === place)));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function take(word) {
    show([]);
    chosen(word);
  }

  function pressKey(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      mark(Math.max(-1, Math.min(active + step, words.length - 1)));
    } else if (event.key === "Enter" && active >= 0) {
      event.preventDefault();
      take(words[active].value);
    } else if (event.key === "Escape" && !words.length) input.blur();
    else if (event.key === "Escape" || event.key === "Enter") show([]);
  }

  return { input, element: h("div.completing", {}, input, list) };
}
