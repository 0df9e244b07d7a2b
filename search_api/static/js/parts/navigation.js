// The links to the pages: which one is current, and the badge that tells of work and trouble.

import { activity } from "../activity.js";
import { number } from "../format.js";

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
  const { queued, failed } = activity.status ?? {};
  const badge = document.getElementById("badge");
  const count = queued || failed;
  badge.hidden = !(activity.isOffline || count);
  badge.textContent = activity.isOffline ? "offline" : number(count);
  badge.title = activity.isOffline
    ? "The server cannot be reached"
    : queued
      ? "Waiting to be tagged"
      : "Failed";
  badge.classList.toggle("trouble", activity.isOffline || !queued);
}
