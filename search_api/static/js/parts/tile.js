// One picture as a link, in a grid or a strip.

import { api } from "../api.js";
import { h } from "../dom.js";
import { altText } from "../format.js";
import { links } from "../links.js";

/** Width over height. Panoramas and slivers are cropped. */
export function ratio({ width = 4, height = 3 }) {
  return Math.min(3, Math.max(0.55, width / height));
}

export function thumbnail(picture, alt = altText(picture)) {
  return h("img", { loading: "lazy", decoding: "async", alt, src: api.thumbnail(picture) });
}

export function tile(picture, badge) {
  const caption = h("span.caption", { "aria-hidden": "true" }, altText(picture));
  const link = h("a", { href: links.picture(picture.id) }, thumbnail(picture), caption);
  const element = h("div.tile", { "data-id": picture.id }, link, badge && h("span.badge", {}, badge));
  element.style.setProperty("--ratio", ratio(picture));
  return element;
}
