// A person's decisions on pictures. The server matches the words, counts what changed, and undoes it.

import { activity } from "./activity.js";
import { api } from "./api.js";
import { announce } from "./changes.js";
import { counted, number, quoted } from "./format.js";
import { confirmed } from "./parts/confirm.js";
import { toast } from "./parts/toast.js";

const IDS_AT_ONCE = 1000;
const JOB_POLL_MS = 700;
const VERBS = {
  add: ["Added", "to"],
  remove: ["Removed", "from"],
  withdraw: ["Allowed", "on"],
  accept: ["Accepted", "of"],
};

/**
 * Corrects pictures, and offers to undo it. `target` is `{ids}`, `{ids, query}` for some hits of a search,
 * or `{query, excluding}` for all of them. `request` has one of add, remove, withdraw and accept.
 */
export async function correct(target, request) {
  const made = [];
  const undoAll = async () => {
    for (const correction of made) await undo(correction);
  };
  try {
    for (const part of parts(target)) made.push(await api.correct({ ...part, ...request }));
  } finally {
    activity.expectChange();
  }
  const sum = (name) => made.reduce((total, correction) => total + correction[name], 0);
  const whole = { ...made[0], pictures: sum("pictures"), changed: sum("changed") };
  const offered = whole.changed || whole.remaining ? undoAll : undefined;
  followJob(whole, toast(described(whole), offered));
}

export async function undo({ number }) {
  await api.undo(number);
  activity.expectChange();
}

export function described(correction) {
  const { add, remove, accept, pictures, changed, remaining, undone } = correction;
  if (remaining)
    return `${undone ? "Undoing" : "Correcting"}: ${number(pictures - remaining)} of ${counted(pictures, "picture")}`;
  const verdicts = Object.keys(VERBS).filter((verdict) => correction[verdict].length ?? accept);
  if (verdicts.length > 1) {
    const words = [...new Set([...add, ...remove])].map(quoted).join(", ");
    return `Decided on ${words} for ${counted(changed, "picture")}`;
  }
  const [verdict = "add"] = verdicts;
  const what = accept ? "the tags" : correction[verdict].map(quoted).join(", ");
  if (!changed) return unchanged(verdict, what, pictures);
  const [done, preposition] = VERBS[verdict];
  return `${done} ${what}${pictures > 1 ? ` ${preposition} ${counted(changed, "picture")}` : ""}`;
}

/** Asks first. Gives whether they were deleted. */
export async function forget(ids) {
  const question = `Delete ${ids.length > 1 ? counted(ids.length, "picture") : "this picture"} from the library?`;
  const detail =
    "An upload is erased with its tags. A file in your folders is not touched, and can be brought back for 30 days.";
  if (!(await confirmed(question, detail, "Delete"))) return false;
  for (const id of ids) {
    await api.forget(id);
    announce([], [id]);
  }
  activity.expectChange();
  toast(`Deleted ${counted(ids.length, "picture")}`);
  return true;
}

function unchanged(verdict, what, pictures) {
  const [one, many] = {
    add: [`It has ${what} already`, `They all have ${what} already`],
    remove: [`It does not have ${what}`, `None of them has ${what}`],
  }[verdict] ?? ["Nothing to change", "Nothing to change"];
  return pictures > 1 ? many : one;
}

function* parts({ ids, ...rest }) {
  if (!ids) yield rest;
  for (let start = 0; start < ids?.length; start += IDS_AT_ONCE)
    yield { ...rest, ids: ids.slice(start, start + IDS_AT_ONCE) };
}

/** Status goes on showing the job once its message has gone. */
async function followJob(correction, message) {
  while (correction.remaining && message.isShown()) {
    await new Promise((resolve) => setTimeout(resolve, JOB_POLL_MS));
    correction = await api.correction(correction.number);
    message.update(described(correction));
  }
}
