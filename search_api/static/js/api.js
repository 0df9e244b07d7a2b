// The server's routes.

export const UNREACHABLE = "The server cannot be reached. Is themetag serve still running?";

const IDS_AT_ONCE = 500;
const PATIENCE_MS = 180_000;

/** `status` is 0 if no answer came. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Nullish parameters are left out, and an array repeats its name. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export function withFile(file, field = "file") {
  const body = new FormData();
  body.append(field, file, file.name);
  return body;
}

async function request(url, options, kind = "json") {
  const unreachable = () => Promise.reject(new Refusal(UNREACHABLE, 0));
  // A network that is cut may leave a request neither answered nor refused.
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url, { signal, ...options }).catch(unreachable);
  // The page itself answers with the form that asks for the token.
  if (response.status === 401) location.reload();
  if (response.ok) return response.status === 204 ? null : response[kind]().catch(unreachable);
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.detail ?? `The server answered ${response.status}.`, response.status);
}

export const get = (path, parameters) => request(address(path, parameters));
const within = (ms, path, parameters) =>
  request(address(path, parameters), { signal: AbortSignal.timeout(ms) });
const sending =
  (method) =>
  (path, body = {}, options = {}) =>
    request(path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      ...options,
    });
export const [patch, post] = ["PATCH", "POST"].map(sending);
/** For work that takes as long as the library is large. */
const PATIENT = { signal: null };
const remove = (path) => request(path, { method: "DELETE" });
const pictureRoute = (id) => `/api/images/${encodeURIComponent(id)}`;

async function pictures(ids) {
  const found = [];
  for (let start = 0; start < ids.length; start += IDS_AT_ONCE)
    found.push(...(await get("/api/images", { id: ids.slice(start, start + IDS_AT_ONCE) })).images);
  return found;
}

// The size is in the address so that a browser asks again for a picture that was rotated or cropped.
const pixels = (kind) => (picture) => address(`${pictureRoute(picture.id)}/${kind}`, { v: picture.width });

export const api = {
  thumbnail: pixels("thumbnail"),
  preview: pixels("preview"),
  search: (parameters, example) =>
    request(address("/api/search", parameters), example && { method: "POST", body: withFile(example) }),
  picture: (id, evidence = false) => get(pictureRoute(id), { evidence }),
  pictures,
  original: (picture) => `${pictureRoute(picture.id)}/original`,
  where: (id, word) => get(`${pictureRoute(id)}/where`, { word }),
  changes: (cursor, limit) => within(15_000, "/api/changes", { cursor, limit }),
  correct: (request) => post("/api/corrections", request),
  correction: (number) => get(`/api/corrections/${number}`),
  corrections: async (limit) => (await get("/api/corrections", { limit })).corrections,
  undo: (number) => post(`/api/corrections/${number}/undo`),
  review: (parameters) => get("/api/review", parameters),
  answer: (word, yes, no) => post("/api/review", { word, yes, no }),
  vocabulary: (all = false) => get("/api/vocabulary", { all }),
  changeWord: (word, change) => patch(`/api/words/${encodeURIComponent(word)}`, change),
  wordList: () => request("/api/vocabulary/list", {}, "text"),
  undoWordChange: () => post("/api/vocabulary/undo"),
  replaceWordList: (file) => request("/api/vocabulary/list", { method: "PUT", body: withFile(file) }),
  exportAddress: (format, q) => address("/api/export", { format, q }),
  writeSidecars: () => post("/api/export", {}, PATIENT),
  learn: (training) => post("/api/learn", training, PATIENT),
  learnFrom: (field, file) =>
    request("/api/labels", { method: "POST", body: withFile(file, field), ...PATIENT }),
  forget: (id) => remove(pictureRoute(id)),
  words: async (prefix, limit) => (await get("/api/words", { prefix, limit })).words,
  unsure: async (parameters) => (await get("/api/unsure", parameters)).hits,
  themes: async () => (await get("/api/themes")).themes,
  status: () => within(15_000, "/api/status"),
  failures: () => get("/api/failures"),
  incidents: () => get("/api/incidents"),
  dismissIncidents: () => remove("/api/incidents"),
  folders: async () => (await get("/api/folders")).folders,
  scanFolders: () => post("/api/folders/scan", {}, PATIENT),
  forgotten: async (limit) => (await get("/api/forgotten", { limit })).forgotten,
  bringBack: (id) => post(`/api/forgotten/${id}/restore`),
  erase: (id) => remove(`/api/forgotten/${id}`),
  keptAside: async (limit) => (await get("/api/kept-aside", { limit })).kept_aside,
  putBack: (id) => post(`/api/kept-aside/${id}/restore`),
  dismissKeptAside: (id) => remove(`/api/kept-aside/${id}`),
  retry: () => post("/api/retry"),
  report: async () => (await get("/api/model")).report,
  abilities: () => get("/api/abilities"),
};
