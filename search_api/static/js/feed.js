// The hits of one query, fetched a page at a time. Sends "change" when they differ.

import { api } from "./api.js";
import { announce, changes } from "./changes.js";

export const PAGE = 120;

export class Feed extends EventTarget {
  pictures = [];
  total = 0;
  /** The cursor of the next page. */
  next = null;
  #loading = null;
  #isStale = false;

  /** `options` are further parameters of the search, such as `filter`, `sort` and `closest`. */
  constructor(query, example, signal, options = {}) {
    super();
    this.parameters = { q: query, ...options };
    this.example = example;
    this.signal = signal;
    changes.addEventListener("pictures", ({ detail }) => this.#update(detail), { signal });
    changes.addEventListener("missed", () => (this.#isStale = true), { signal });
  }

  get hasMore() {
    return this.next !== null;
  }

  /** With its facets. Nothing changes until it is given to `restart`. */
  firstPage() {
    return api.search({ ...this.parameters, limit: PAGE }, this.example);
  }

  startsWith(page) {
    return page.total === this.total && page.hits.every((hit, place) => hit.id === this.pictures[place]?.id);
  }

  restart(page) {
    this.total = page.total;
    this.next = page.next;
    this.#set(page.hits);
  }

  more() {
    this.#loading ??= this.#nextPage().finally(() => (this.#loading = null));
    return this.#loading;
  }

  /** Asks for its pictures again, if changes to them may have been missed. */
  async catchUp() {
    if (!this.#isStale) return;
    this.#isStale = false;
    const ids = this.pictures.map(({ id }) => id);
    const latest = await api.pictures(ids).catch((error) => {
      this.#isStale = true;
      throw error;
    });
    const present = new Set(latest.map(({ id }) => id));
    announce(
      latest,
      ids.filter((id) => !present.has(id)),
    );
  }

  async #nextPage() {
    const cursor = this.next;
    const page = await api.search({ ...this.parameters, limit: PAGE, cursor, facets: false }, this.example);
    if (cursor !== this.next) return;
    // A picture that was retagged meanwhile may have moved behind the cursor.
    const known = new Set(this.pictures.map((picture) => picture.id));
    this.next = page.next;
    this.#set([...this.pictures, ...page.hits.filter((hit) => !known.has(hit.id))]);
  }

  #update(latest) {
    if (!this.pictures.some(({ id }) => latest.has(id))) return;
    const isGone = ({ id }) => latest.has(id) && (latest.get(id)?.missing ?? true);
    const current = (hit) => (latest.has(hit.id) ? { ...latest.get(hit.id), close: hit.close } : hit);
    this.total -= this.pictures.filter((hit) => isGone(hit) && !hit.close).length;
    this.#set(this.pictures.filter((hit) => !isGone(hit)).map(current));
  }

  #set(pictures) {
    this.pictures = pictures;
    this.dispatchEvent(new Event("change"));
  }
}
