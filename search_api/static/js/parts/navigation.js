// The links to the pages: which one is current, and the badge that tells of work and trouble.

import { activity } from "../activity.js";
import { number, sentence } from "../format.js";

export function followNavigation() {
  addEventListener("navigated", markCurrent);
  activity.addEventListener("look", drawBadge);
}

function markCurrent() {
  const section = `/${location.pathname.split("/")[1]}`;
  const anchors = [...document.querySelectorAll(".top nav a")];
  const current = anchors.find((anchor) => anchor.pathname === section) ?? anchors[0];
  for (const anchor of anchors) anchor.ariaCurrent = anchor === current ? "page" : null;
}

function drawBadge() {
  const { text = "", title = "", isTrouble = false } = news();
  const badge = document.getElementById("badge");
  Object.assign(badge, { hidden: !text, textContent: text, title });
  badge.classList.toggle("trouble", isTrouble);
}

function news() {
  if (activity.isOffline) return { text: "offline", title: "The server cannot be reached", isTrouble: true };
  const { queued, failed, held_up: heldUp } = activity.status;
  if (heldUp) return { text: "held up", title: sentence(heldUp), isTrouble: true };
  if (queued) return { text: number(queued), title: "Waiting to be tagged" };
  return failed ? { text: number(failed), title: "Failed", isTrouble: true } : {};
}
