// The server's feed of changes: what has become of single pictures, by this page's doing or anybody's.
//
// Sends "pictures", whose detail maps an ID to the picture as it now is, or to null if it is gone;
// and "missed", when the changes cannot be told picture by picture.

import { abilities } from "./abilities.js";
import { api } from "./api.js";

const FOLLOWED_AT_ONCE = 500;

export const changes = new EventTarget();

let cursor = null;
let following = null;

export function announce(pictures, goneIds = []) {
  const detail = new Map([
    ...pictures.map((picture) => [picture.id, picture]),
    ...goneIds.map((id) => [id, null]),
  ]);
  if (detail.size) changes.dispatchEvent(new CustomEvent("pictures", { detail }));
}

/** Announces all that has changed since the last call. */
export function followChanges() {
  return (following = Promise.allSettled([following]).then(readOn));
}

async function readOn() {
  const page = cursor && (await api.changes(cursor, FOLLOWED_AT_ONCE).catch(unlessOffline));
  if (page && !page.more) {
    cursor = page.cursor;
    const { gone = [], present = [] } = Object.groupBy(page.changes, ({ picture }) =>
      picture ? "present" : "gone",
    );
    return announce(
      present.map(({ picture }) => picture),
      gone.map(({ id }) => id),
    );
  }
  // The read-only token has no feed, and a long one would cost more than asking for what is on the screen.
  cursor = !abilities.read_only && (await api.changes("now", 1).catch(unlessOffline))?.cursor;
  changes.dispatchEvent(new Event("missed"));
}

/** A feed that is refused, as when search is down, must not keep Status from telling why. */
function unlessOffline(error) {
  if (!error.status) throw error;
}
