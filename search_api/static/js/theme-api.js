// The routes of themes, occasions and strips.

import { activity } from "./activity.js";
import { get, patch, post } from "./api.js";

const route = (id) => `/api/themes/${encodeURIComponent(id)}`;

const otherTabs = new BroadcastChannel("themes");
otherTabs.addEventListener("message", () => activity.expectChange());

/** No picture changes with a theme's name, so open and kept views are told that something has. */
async function changing(request) {
  const answer = await request;
  otherTabs.postMessage(null);
  await activity.expectChange();
  return answer;
}

export const themeApi = {
  all: async (q) => (await get("/api/themes", { q, hidden: true })).themes,
  one: (id) => get(route(id), { limit: 0 }),
  cover: async (id) => (await get(`${route(id)}/cover`)).hits,
  change: (id, change) => changing(patch(route(id), change)),
  merge: (id, into) => changing(post(`${route(id)}/merge`, { into })),
  unmerge: (id) => changing(post(`${route(id)}/unmerge`)),
  occasions: (offset, limit) => get("/api/occasions", { offset, limit }),
  occasion: (at) => get(`/api/occasions/${encodeURIComponent(at)}`),
  strips: async (id) => (await get(`/api/images/${encodeURIComponent(id)}/strips`)).strips,
};
