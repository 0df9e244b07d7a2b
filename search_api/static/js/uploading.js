// The queue of uploads, which goes on while the person looks at other views. Sends "change".
//
// An upload is `{file, state, sent, picture, error}`, and its state goes from "waiting" through
// "sending" and "queued" to "done" or "failed".

import { activity } from "./activity.js";
import { api, UNREACHABLE, withFile } from "./api.js";

const AT_ONCE = 3;
const FOLLOWED_AT_ONCE = 100;
const POLL_MS = 400;
const BACKLOG_FULL_MS = 10_000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Uploads extends EventTarget {
  all = [];
  passedOver = 0;
  #senders = 0;
  #isFollowing = false;

  get isSending() {
    return this.#senders > 0;
  }

  having(state) {
    return this.all.filter((upload) => upload.state === state);
  }

  async add(files) {
    const { suffixes, max_file_bytes: limit } = await api.abilities();
    for (const file of files) {
      const suffix = file.name.split(".").at(-1).toLowerCase();
      const isPicture = !file.name.startsWith(".") && (suffixes.includes(suffix) || !file.name.includes("."));
      const error =
        file.size > limit ? `it is past the limit of ${limit / 1e6} MB; save a smaller copy` : null;
      if (isPicture) this.all.push({ file, state: error ? "failed" : "waiting", sent: 0, error });
      else this.passedOver += 1;
    }
    this.#start();
  }

  retry() {
    for (const upload of this.having("failed"))
      Object.assign(upload, { state: "waiting", sent: 0, error: null });
    this.#start();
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
    if (response?.images) return this.#setPicture(upload, response.images[0]);
    const error = response?.detail ?? (status ? `the server answered ${status}` : UNREACHABLE);
    this.#set(upload, { state: "failed", error });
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

export const uploads = new Uploads();

addEventListener("beforeunload", (event) => uploads.isSending && event.preventDefault());
