// The questions about one word, and the answers so far. Sends "change".

import { api } from "./api.js";
import { decide } from "./corrections.js";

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
      undoing: verdict && this.#inTurn(() => decide([picture], verdict, this.#word)),
    };
    this.answers.push(answer);
    this.#set(rest);
    try {
      await answer.undoing;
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
    await this.#inTurn(async () => (await answer.undoing)?.());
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

  /** Keys are quicker than the server, and an answer must not overtake the undoing of the one before. */
  #inTurn(work) {
    return (this.#sent = Promise.allSettled([this.#sent]).then(work));
  }

  #takeBack(answer) {
    this.answers = this.answers.filter((other) => other !== answer);
    this.#set([answer.picture, ...this.queue]);
  }

  #set(queue) {
    this.queue = queue;
    this.dispatchEvent(new Event("change"));
  }
}
