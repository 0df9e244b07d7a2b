// The links to the pages: which one is current, and the badge that tells of work and trouble.

import { abilities } from "../abilities.js";
import { activity } from "../activity.js";
import { number, percent, sentence } from "../format.js";

export function followNavigation() {
  document.body.classList.toggle("read-only", abilities.read_only);
  document.getElementById("access").hidden = !abilities.signed_in;
  addEventListener("navigated", markCurrent);
  activity.addEventListener("look", drawBadge);
}

function markCurrent() {
  const section = `/${location.pathname.split("/")[1]}`;
  const anchors = [...document.querySelectorAll(".top nav a")];
  const current =
    anchors.find((anchor) => [anchor.pathname, anchor.dataset.also].includes(section)) ?? anchors[0];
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
  const { queued, failed, incidents = 0, damage, progress, held_up: heldUp } = activity.status;
  if (heldUp) return { text: "held up", title: sentence(heldUp), isTrouble: true };
  if (queued) return { text: number(queued), title: "Waiting to be tagged" };
  if (damage) return { text: "damaged", title: sentence(damage), isTrouble: true };
  if (failed + incidents) return { text: number(failed + incidents), title: "Failed", isTrouble: true };
  const stage = progress.find(({ done, total }) => done < total);
  return stage ? { text: percent(stage.done / stage.total), title: stage.name } : {};
}
