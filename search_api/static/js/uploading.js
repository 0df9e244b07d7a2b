// The queue of uploads, which goes on while the person looks at other views. Sends "change".
//
// An upload is `{file, state, sent, picture, error, canResend}`. Its state goes from "waiting" through
// "sending" and "queued" to "done" or "failed", or to "known" if the library has those bytes already.

import { abilities } from "./abilities.js";
import { activity } from "./activity.js";
import { api, UNREACHABLE, withFile } from "./api.js";
import { counted } from "./format.js";
import { toast } from "./parts/toast.js";

const AT_ONCE = 3;
const FOLLOWED_AT_ONCE = 100;
const POLL_MS = 400;
const BACKLOG_FULL_MS = 10_000;
const UNSENT = "unsent uploads";
const CHANGED = "the file has changed or moved since it was chosen; choose it again";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Uploads extends EventTarget {
  all = [];
  /** Files that are no pictures, or none that the server reads: each `{name, format}`. */
  passedOver = [];
  #stored = new Set();
  #senders = 0;
  #isFollowing = false;

  /** Those that would be lost with this page. */
  get unsent() {
    return this.all.filter(({ state, canResend }) => canResend || ["waiting", "sending"].includes(state));
  }

  having(state) {
    return this.all.filter((upload) => upload.state === state);
  }

  add(files) {
    const { suffixes, unread, max_file_bytes: limit } = abilities;
    for (const file of files) {
      const suffix = file.name.split(".").at(-1).toLowerCase();
      const isPicture = !file.name.startsWith(".") && (suffixes.includes(suffix) || !file.name.includes("."));
      const error =
        file.size > limit ? `it is past the limit of ${limit / 1e6} MB; save a smaller copy` : null;
      if (isPicture) this.all.push({ file, state: error ? "failed" : "waiting", sent: 0, error });
      else this.passedOver.push({ name: file.name, format: Object.hasOwn(unread, suffix) && unread[suffix] });
    }
    this.#start();
  }

  retry() {
    for (const upload of this.all.filter(({ canResend }) => canResend))
      Object.assign(upload, { state: "waiting", sent: 0, error: null, canResend: false });
    this.#start();
  }

  dismiss(upload) {
    this.all = this.all.filter((other) => other !== upload);
    this.dispatchEvent(new Event("change"));
  }

  /** Takes off the list all that has ended, well or badly. */
  clear() {
    this.all = this.all.filter(({ state }) => !["done", "known", "failed"].includes(state));
    this.passedOver = [];
    this.dispatchEvent(new Event("change"));
  }

  #start() {
    for (let free = AT_ONCE - this.#senders; free > 0; free -= 1) this.#sendWaiting();
    this.dispatchEvent(new Event("change"));
  }

  #set(upload, changes) {
    Object.assign(upload, changes);
    this.dispatchEvent(new Event("change"));
  }

  #setPicture(upload, picture) {
    this.#set(upload, { picture, state: picture.status, error: picture.error });
  }

  async #sendWaiting() {
    this.#senders += 1;
    for (let upload; (upload = this.all.find(({ state }) => state === "waiting"));) {
      this.#set(upload, { state: "sending" });
      await this.#send(upload);
      this.#follow();
    }
    this.#senders -= 1;
  }

  async #send(upload) {
    const { status, response } = await post(upload.file, (sent) => this.#set(upload, { sent }));
    if (status === 429) return pause(BACKLOG_FULL_MS).then(() => this.#send(upload));
    if (response?.images) return this.#received(upload, response.images[0]);
    // A browser reports a file that it can no longer read just as it reports a network that is down.
    if (!status && !(await isReadable(upload.file)))
      return this.#set(upload, { state: "failed", error: CHANGED });
    const error = response?.detail ?? (status ? `the server answered ${status}` : UNREACHABLE);
    this.#set(upload, { state: "failed", error, canResend: true });
  }

  #received(upload, picture) {
    const isKnown =
      picture.status === "done" || (picture.status === "queued" && this.#stored.has(picture.id));
    if (isKnown) return this.#set(upload, { picture, state: "known" });
    this.#stored.add(picture.id);
    this.#setPicture(upload, picture);
  }

  async #follow() {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    activity.expectChange();
    for (let queued; (queued = this.having("queued").slice(0, FOLLOWED_AT_ONCE)).length;) {
      await pause(POLL_MS);
      const pictures = await api.pictures(queued.map((upload) => upload.picture.id)).catch(() => null);
      for (const upload of pictures ? queued : []) {
        const picture = pictures.find(({ id }) => id === upload.picture.id);
        this.#setPicture(upload, picture ?? { status: "failed", error: "it was deleted" });
      }
    }
    this.#isFollowing = false;
  }
}

/** Unlike fetch, XMLHttpRequest tells how much has been sent. */
function post(file, progressed) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/api/images");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => progressed(loaded / total);
    request.onloadend = () => resolve(request);
    request.send(withFile(file));
  });
}

function isReadable(file) {
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(Boolean, () => false);
}

export const uploads = new Uploads();

addEventListener("beforeunload", (event) => uploads.unsent.length && event.preventDefault());
// A phone's browser does not ask before it leaves, so the next page says what was lost.
addEventListener("pagehide", () => sessionStorage.setItem(UNSENT, uploads.unsent.length));
const lost = Number(sessionStorage.getItem(UNSENT));
if (lost) toast(`The page was left with ${counted(lost, "picture")} still to send. Choose them again.`);
