// The one clock of everything live. When the library's status differs, it reads the feed of changes and
// sends "change".

import { api } from "./api.js";
import { followChanges } from "./changes.js";

const EAGER_MS = 200;
const BUSY_MS = 1500;
const IDLE_MS = 3000;

class Activity extends EventTarget {
  status = null;
  isOffline = false;
  version = 0;
  #timer;
  #delay = BUSY_MS;
  #looking = null;
  #next = null;
  #isExpected = false;

  get isBusy() {
    return Object.keys(this.status?.jobs ?? {}).length > 0;
  }

  /** After a write of our own: look at once, and often while its jobs last. */
  expectChange() {
    this.#delay = EAGER_MS;
    this.#isExpected = true;
    return this.look();
  }

  /** A request got no answer. */
  lost() {
    this.isOffline = true;
  }

  /** One look at a time. Those that are asked for meanwhile share the next. */
  look() {
    return (this.#next ??= Promise.allSettled([this.#looking]).then(() => {
      this.#next = null;
      return (this.#looking = this.#look());
    }));
  }

  async #look() {
    clearTimeout(this.#timer);
    // Whatever was asked while the server was away is asked again.
    let differs = this.#isExpected || this.isOffline;
    this.#isExpected = false;
    try {
      const status = await api.status();
      differs ||= JSON.stringify(status) !== JSON.stringify(this.status);
      this.status = status;
      if (differs) await followChanges();
      this.isOffline = false;
    } catch {
      [this.isOffline, differs] = [true, false];
    }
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
