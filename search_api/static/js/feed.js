// The hits of one query, fetched a page at a time. Sends "change" when they differ.

import { api } from "./api.js";
import { decisions } from "./corrections.js";

const PAGE = 120;

export class Feed extends EventTarget {
  pictures = [];
  total = 0;
  #next = null;
  #loading = null;
  #query;
  #example;

  constructor(query, example, signal) {
    super();
    this.#query = query;
    this.#example = example;
    decisions.addEventListener("corrected", ({ detail }) => this.#update(detail), { signal });
    decisions.addEventListener("forgotten", ({ detail }) => this.#remove(detail), { signal });
  }

  get hasMore() {
    return this.#next !== null;
  }

  /** With its facets. Nothing changes until it is given to `restart`. */
  firstPage() {
    return api.search({ q: this.#query, limit: PAGE }, this.#example);
  }

  startsWith(page) {
    return page.total === this.total && page.hits.every((hit, place) => hit.id === this.pictures[place]?.id);
  }

  restart(page) {
    this.total = page.total;
    this.#next = page.next;
    this.#set(page.hits);
  }

  more() {
    this.#loading ??= this.#nextPage().finally(() => (this.#loading = null));
    return this.#loading;
  }

  /** The picture `step` places from one, if there is any. */
  async beside(id, step) {
    const place = this.pictures.findIndex((picture) => picture.id === id);
    if (place + step >= this.pictures.length && this.hasMore) await this.more();
    return place < 0 ? undefined : this.pictures[place + step];
  }

  async #nextPage() {
    const cursor = this.#next;
    const page = await api.search({ q: this.#query, limit: PAGE, cursor, facets: false }, this.#example);
    if (cursor !== this.#next) return;
    // A picture that was retagged meanwhile may have moved behind the cursor.
    const known = new Set(this.pictures.map((picture) => picture.id));
    this.#next = page.next;
    this.#set([...this.pictures, ...page.hits.filter((hit) => !known.has(hit.id))]);
  }

  #update(corrected) {
    const newer = new Map(corrected.map((picture) => [picture.id, picture]));
    this.#set(this.pictures.map((picture) => newer.get(picture.id) ?? picture));
  }

  #remove(id) {
    const rest = this.pictures.filter((picture) => picture.id !== id);
    this.total -= this.pictures.length - rest.length;
    this.#set(rest);
  }

  #set(pictures) {
    this.pictures = pictures;
    this.dispatchEvent(new Event("change"));
  }
}

/** The feed that the person last looked at, which the arrows of a picture's page walk through. */
export const trail = { feed: null };
