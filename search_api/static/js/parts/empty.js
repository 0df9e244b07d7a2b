// What stands where there is nothing to show: why, and what to do next.

import { h, icon } from "../dom.js";

export function emptyState(picture, heading, text, ...actions) {
  const emblem = h("span.emblem", {}, picture === "busy" ? h("span.spinner") : icon(picture));
  return h("div.empty", {}, emblem, h("h2", {}, heading), h("p", {}, text), h("div.actions", {}, actions));
}
