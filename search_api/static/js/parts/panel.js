// The pieces of the pages that are a column of panels.

import { fill, h, icon } from "../dom.js";
import { fileName, folderOf, number } from "../format.js";

export function panel(heading, content, action) {
  return h(
    "section.panel",
    { "aria-label": heading },
    h("header", {}, h("h2", {}, heading), action),
    content,
  );
}

export function allWell(text) {
  return h("p.well", {}, icon("check"), text);
}

/** One line of a panel's list: what it is about, and the buttons that act on it. */
export function item(text, ...actions) {
  return h("li", {}, h("div", {}, text), h("div.actions", {}, actions));
}

export function named(path) {
  return [h("strong", {}, fileName(path)), h("small", {}, folderOf(path))];
}

export function button(label, onclick, attributes = {}) {
  return h("button.button", { onclick, ...attributes }, label);
}

/** Links to the views that share a place in the top bar. */
export function tabs(...views) {
  const tab = ([href, label]) =>
    h("a", { href, "aria-current": href.split("?")[0] === location.pathname && "page" }, label);
  return h("nav.tabs", { "aria-label": "Views" }, views.map(tab));
}

export const libraryTabs = () => tabs(["/status", "Status"], ["/in-and-out", "In and out"]);

export function stageText({ name, done, total }) {
  return total ? `${name}: ${number(done)} of ${number(total)}` : name;
}

export function stageBar(stage) {
  const share = stage.total ? stage.done / stage.total : null;
  return h(
    "div",
    {},
    h("p", {}, stageText(stage)),
    h("progress", { value: share, "aria-label": stage.name }),
  );
}

/** A place that is drawn again only when its data differ, so a table keeps its order and a button its focus. */
export function place(draw) {
  const element = h("div");
  let drawn;
  function update(...data) {
    if (drawn !== JSON.stringify(data)) fill(element, draw(...data));
    drawn = JSON.stringify(data);
  }
  return { element, update };
}
