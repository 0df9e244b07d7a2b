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

export function withFile(file) {
  const body = new FormData();
  body.append("file", file, file.name);
  return body;
}

async function request(url, options) {
  const unreachable = () => Promise.reject(new Refusal(UNREACHABLE, 0));
  // A network that is cut may leave a request neither answered nor refused.
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url, { signal, ...options }).catch(unreachable);
  // The page itself answers with the form that asks for the token.
  if (response.status === 401) location.reload();
  if (response.ok) return response.status === 204 ? null : response.json().catch(unreachable);
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.detail ?? `The server answered ${response.status}.`, response.status);
}

const get = (path, parameters) => request(address(path, parameters));
const within = (ms, path, parameters) =>
  request(address(path, parameters), { signal: AbortSignal.timeout(ms) });
const sending =
  (method) =>
  (path, body = {}) =>
    request(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
const [patch, post] = ["PATCH", "POST"].map(sending);
const pictureRoute = (id) => `/api/images/${encodeURIComponent(id)}`;
const themeRoute = (id) => `/api/themes/${encodeURIComponent(id)}`;

async function pictures(ids) {
  const found = [];
  for (let start = 0; start < ids.length; start += IDS_AT_ONCE)
    found.push(...(await get("/api/images", { id: ids.slice(start, start + IDS_AT_ONCE) })).images);
  return found;
}

// The size is in the address so that a browser asks again for a picture that was rotated or cropped.
const pixels = (kind) => (picture) =>
  address(`${pictureRoute(picture.id)}/${kind}`, { width: picture.width });

export const api = {
  thumbnail: pixels("thumbnail"),
  preview: pixels("preview"),
  search: (parameters, example) =>
    request(address("/api/search", parameters), example && { method: "POST", body: withFile(example) }),
  picture: (id, evidence = false) => get(pictureRoute(id), { evidence }),
  pictures,
  related: async (id, parameters) => (await get(`${pictureRoute(id)}/related`, parameters)).hits,
  correct: async (ids, correction) => (await patch("/api/tags", { ids, ...correction })).images,
  forget: (id) => request(pictureRoute(id), { method: "DELETE" }),
  words: async (prefix, limit) => (await get("/api/words", { prefix, limit })).words,
  unsure: async (parameters) => (await get("/api/unsure", parameters)).hits,
  themes: async () => (await get("/api/themes")).themes,
  theme: (id) => get(themeRoute(id), { limit: 0 }),
  renameTheme: (id, name) => patch(themeRoute(id), { name }),
  status: () => within(15_000, "/api/status"),
  failures: () => get("/api/failures"),
  retry: () => post("/api/retry"),
  report: async () => (await get("/api/model")).report,
  abilities: () => get("/api/abilities"),
};
