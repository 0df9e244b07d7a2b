// Follows the library's status, and sends "change" when it differs: the one clock of everything live.

import { api } from "./api.js";

const EAGER_MS = 200;
const BUSY_MS = 1500;
const IDLE_MS = 4000;

class Activity extends EventTarget {
  status = null;
  isOffline = false;
  version = 0;
  #timer;
  #delay = BUSY_MS;
  #turn = 0;

  get isBusy() {
    return Object.keys(this.status?.jobs ?? {}).length > 0;
  }

  /** After a write of our own: look at once, and often while its jobs last. */
  expectChange() {
    this.#delay = EAGER_MS;
    this.look(true);
  }

  /** A request got no answer. */
  lost() {
    this.isOffline = true;
  }

  async look(isChanged = false) {
    clearTimeout(this.#timer);
    const turn = ++this.#turn;
    const status = await api.status().catch(() => null);
    if (turn !== this.#turn) return;
    // Whatever was asked while the server was away is asked again.
    const differs =
      status && (isChanged || this.isOffline || JSON.stringify(status) !== JSON.stringify(this.status));
    this.isOffline = !status;
    this.status = status ?? this.status;
    this.dispatchEvent(new Event("look"));
    if (differs) {
      this.version += 1;
      this.dispatchEvent(new Event("change"));
    }
    this.#delay = Math.min(this.#delay * 1.5, this.isBusy ? BUSY_MS : IDLE_MS);
    if (!document.hidden) this.#timer = setTimeout(() => this.look(), this.#delay);
  }
}

export const activity = new Activity();

document.addEventListener("visibilitychange", () => document.hidden || activity.look());
addEventListener("online", () => activity.look());
