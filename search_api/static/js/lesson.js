// The questions about one word, and the answers so far. Sends "change".

import { activity } from "./activity.js";
import { api } from "./api.js";
import { undo } from "./corrections.js";

const AHEAD = 12;
const MOST_FETCHED = 1000;

export class Lesson extends EventTarget {
  /** The first is the one that is being asked about. */
  queue = [];
  answers = [];
  #word;
  #query;
  #turn = 0;
  #sent = null;

  constructor(word, query) {
    super();
    this.#word = word;
    this.#query = query;
  }

  count(verdict) {
    return this.answers.filter((answer) => answer.verdict === verdict).length;
  }

  /** The next question shows at once, while the answer is on its way. A null verdict skips. */
  async answer(verdict) {
    const [picture, ...rest] = this.queue;
    if (!picture) return;
    const answer = {
      picture,
      verdict,
      made: verdict && this.#inTurn(() => this.#send(picture, verdict)),
    };
    this.answers.push(answer);
    this.#set(rest);
    try {
      await answer.made;
    } catch (error) {
      this.#takeBack(answer);
      throw error;
    }
    if (!verdict) await this.refill();
  }

  async undo() {
    const answer = this.answers.at(-1);
    if (!answer) return;
    this.#takeBack(answer);
    try {
      if (answer.made) await this.#inTurn(() => answer.made.then(undo, () => {}));
    } catch (error) {
      this.answers.push(answer);
      this.#set(this.queue.filter((picture) => picture !== answer.picture));
      error.message = `Not undone. ${error.message}`;
      throw error;
    }
  }

  /** Each answer changes what the model is unsure of, so all but the question on the screen are replaced. */
  async refill() {
    const turn = ++this.#turn;
    const limit = Math.min(AHEAD + this.count(null), MOST_FETCHED);
    const unsure = await api.unsure({ word: this.#word, q: this.#query, limit });
    if (turn !== this.#turn) return;
    const asked = this.queue.slice(0, 1);
    const seen = new Set([...asked, ...this.answers.map(({ picture }) => picture)].map(({ id }) => id));
    this.#set([...asked, ...unsure.filter(({ id }) => !seen.has(id))]);
  }

  async #send({ id }, verdict) {
    const made = await api.correct({ ids: [id], [verdict]: [this.#word] });
    activity.expectChange();
    return made;
  }

  /** Keys are quicker than the server, and an answer must not overtake the undoing of the one before. */
  #inTurn(work) {
    return (this.#sent = Promise.allSettled([this.#sent]).then(work));
  }

  #takeBack(answer) {
    if (!this.answers.includes(answer)) return;
    this.answers = this.answers.filter((other) => other !== answer);
    this.#set([answer.picture, ...this.queue]);
  }

  #set(queue) {
    this.queue = queue;
    this.dispatchEvent(new Event("change"));
  }
}
