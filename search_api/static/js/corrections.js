// A person's decisions on pictures.

import { activity } from "./activity.js";
import { api } from "./api.js";
import { announce } from "./changes.js";
import { counted, quoted } from "./format.js";
import { confirmed } from "./parts/confirm.js";
import { toast } from "./parts/toast.js";

const CORRECTED_AT_ONCE = 1000;

/** `verdict` is add, remove or withdraw. Gives a function that undoes it. */
export async function decide(pictures, verdict, word) {
  const earlier = Object.groupBy(pictures, (picture) => verdictOn(picture, word));
  await send(pictures, verdict, word);
  return async () => {
    for (const [old, some] of Object.entries(earlier)) if (old !== verdict) await send(some, old, word);
  };
}

/** `decide`, with a message that offers to undo it. */
export async function correct(pictures, verdict, word) {
  const undo = await decide(pictures, verdict, word);
  const [done, preposition] = {
    add: ["Added", "to"],
    remove: ["Removed", "from"],
    withdraw: ["Allowed", "on"],
  }[verdict];
  const where = pictures.length > 1 ? ` ${preposition} ${counted(pictures.length, "picture")}` : "";
  toast(`${done} ${quoted(word)}${where}`, undo);
}

/** Asks first. Gives whether they were deleted. */
export async function forget(pictures) {
  const question = `Delete ${pictures.length > 1 ? counted(pictures.length, "picture") : "this picture"} from the library?`;
  const detail =
    "Tags and corrections are deleted too, and so is the library's copy of an upload. Files in your folders are not touched.";
  if (!(await confirmed(question, detail, "Delete"))) return false;
  for (const { id } of pictures) {
    await api.forget(id);
    announce([], [id]);
  }
  activity.expectChange();
  toast(`Deleted ${counted(pictures.length, "picture")}`);
  return true;
}

export function tagOf(picture, word) {
  return picture.tags.find((tag) => isSame(tag.word, word));
}

function verdictOn(picture, word) {
  if (tagOf(picture, word)?.source === "person") return "add";
  return picture.removed.some((removed) => isSame(removed, word)) ? "remove" : "withdraw";
}

function isSame(one, other) {
  return one.localeCompare(other, "en", { sensitivity: "accent" }) === 0;
}

async function send(pictures, verdict, word) {
  const ids = pictures.map((picture) => picture.id);
  while (ids.length) {
    const after = await api.correct(ids.splice(0, CORRECTED_AT_ONCE), { [verdict]: [word] });
    announce(after);
  }
  activity.expectChange();
}
