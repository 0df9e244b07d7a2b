// The list that a picture was opened from, which the arrows on its page walk through.
//
// A trail is `{ids, parameters, next}`: the pictures so far, and the search and cursor that give more.
// It is kept in the picture's entry of the history, so that Back and a reload find it again.

import { api } from "./api.js";
import { PAGE } from "./feed.js";

const LOOKED_AT = 5;

const feeds = new WeakMap();

/** The pictures in `element` are the hits of `feed`. */
export function listsFeed(element, feed) {
  feeds.set(element, feed);
}

/** The trail for a link that was followed, if it is a picture among others. */
export function trailFrom(link) {
  const list = link.closest(".tile")?.closest(".grid, .reel, .squares, .uploads");
  if (!list) return null;
  const feed = feeds.get(list);
  if (!feed) return { ids: [...list.querySelectorAll(".tile[data-id]")].map((tile) => tile.dataset.id) };
  // An example is never stored, so its search cannot go on.
  return {
    ids: feed.pictures.map(({ id }) => id),
    parameters: feed.parameters,
    next: !feed.example && feed.next,
  };
}

/** The pictures before and after one, if there are any. `trail` grows when its end is near. */
export async function beside(id, trail) {
  const place = trail?.ids.indexOf(id) ?? -1;
  if (place < 0) return [];
  if (trail.next && place + LOOKED_AT >= trail.ids.length) {
    const page = await api.search({ ...trail.parameters, limit: PAGE, cursor: trail.next, facets: false });
    trail.ids = [...new Set([...trail.ids, ...page.hits.map((hit) => hit.id)])];
    trail.next = page.next;
  }
  return Promise.all([trail.ids.slice(0, place).reverse(), trail.ids.slice(place + 1)].map(firstPresent));
}

async function firstPresent(ids) {
  for (let start = 0; start < ids.length; start += LOOKED_AT) {
    const found = (await api.pictures(ids.slice(start, start + LOOKED_AT))).find(({ missing }) => !missing);
    if (found) return found;
  }
}
