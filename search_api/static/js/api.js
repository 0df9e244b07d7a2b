// The server's routes.

export const UNREACHABLE = "The server cannot be reached. Is themetag serve still running?";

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
  const response = await fetch(url, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  // The page itself answers with the form that asks for the token.
  if (response.status === 401) location.reload();
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${response.status}.`);
}

const get = (path, parameters) => request(address(path, parameters));
const patch = (path, body) =>
  request(path, {
    method: "PATCH",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
const pictureRoute = (id) => `/api/images/${encodeURIComponent(id)}`;
const themeRoute = (id) => `/api/themes/${encodeURIComponent(id)}`;

// The size is in the address so that a browser asks again for a picture that was rotated or cropped.
const pixels = (kind) => (picture) =>
  address(`${pictureRoute(picture.id)}/${kind}`, { width: picture.width });

export const api = {
  thumbnail: pixels("thumbnail"),
  preview: pixels("preview"),
  search: (parameters, example) =>
    request(address("/api/search", parameters), example && { method: "POST", body: withFile(example) }),
  picture: (id, evidence = false) => get(pictureRoute(id), { evidence }),
  pictures: async (ids) => (await get("/api/images", { id: ids })).images,
  related: async (id, parameters) => (await get(`${pictureRoute(id)}/related`, parameters)).hits,
  correct: async (ids, correction) => (await patch("/api/tags", { ids, ...correction })).images,
  forget: (id) => request(pictureRoute(id), { method: "DELETE" }),
  words: async (prefix, limit) => (await get("/api/words", { prefix, limit })).words,
  unsure: async (parameters) => (await get("/api/unsure", parameters)).hits,
  themes: async () => (await get("/api/themes")).themes,
  theme: (id) => get(themeRoute(id), { limit: 0 }),
  renameTheme: (id, name) => patch(themeRoute(id), { name }),
  status: () => get("/api/status"),
  failures: () => get("/api/failures"),
  retry: () => request("/api/retry", { method: "POST" }),
  report: async () => (await get("/api/model")).report,
  abilities: () => get("/api/abilities"),
};
