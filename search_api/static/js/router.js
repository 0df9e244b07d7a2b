// Shows the view that the address names, and brings each one back as it was left.
//
// A page is an async function of `{id, parameters, trail, signal}` that gives a view:
//   title, element
//   focus      the element that takes the keyboard at first
//   keep       true if Back should find this very element again
//   reach(y)   load until the page can be scrolled to y
//   changed()  the library has changed
//   keys       a function for each shortcut, by `event.key` in lower case
//   repeating  those of the keys that act again while they are held down
// The signal aborts when the view is dropped.

import { activity } from "./activity.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { emptyState } from "./parts/empty.js";
import { trailFrom } from "./trail.js";

const KEPT_VIEWS = 8;

const main = document.getElementById("view");
const kept = new Map();
let pages;
let current = null;
let latest = null;

export function start(table) {
  pages = new Map(Object.entries(table));
  history.scrollRestoration = "manual";
  addEventListener("popstate", show);
  addEventListener("pagehide", notePlace);
  addEventListener("click", followLink);
  addEventListener("keydown", pressKey);
  activity.addEventListener("change", tellOfChange);
  return show();
}

export function go(address, { replace = false, trail } = {}) {
  const isInPlace = replace || address === location.pathname + location.search;
  const state = { ...newEntry(!isInPlace || history.state.hasPrevious), trail };
  history[isInPlace ? "replaceState" : "pushState"](state, "", address);
  return show();
}

/** Never out of the app. */
export function back() {
  if (history.state.hasPrevious) history.back();
  else go("/", { replace: true });
}

function newEntry(hasPrevious) {
  return { key: Math.random().toString(36).slice(2), hasPrevious };
}

async function show() {
  if (!history.state) history.replaceState(newEntry(false), "");
  const { key } = history.state;
  const turn = (latest = {});
  main.ariaBusy = "true";
  const next = kept.get(key) ?? (await open(key));
  if (turn !== latest) return drop(next);
  notePlace();
  const previous = current;
  current = next;
  if (previous && previous !== next) drop(previous);
  if (next.view.keep) keep(next);
  main.replaceChildren(next.view.element);
  main.ariaBusy = "false";
  document.title = `${next.view.title} · themetag`;
  dispatchEvent(new Event("navigated"));
  (next.focus ?? next.view.focus ?? main).focus({ preventScroll: true });
  const y = Number(sessionStorage.getItem(key));
  await next.view.reach?.(y);
  if (turn !== latest) return;
  scrollTo(0, y);
  if (next.version !== activity.version) tellOfChange();
}

async function open(key) {
  const [, section, id, ...rest] = location.pathname.split("/");
  const life = new AbortController();
  const entry = { key, life, version: activity.version };
  try {
    const page = pages.get(id ? `${section}/:id` : section);
    if (!page || rest.length) throw new Error("There is no page at this address.");
    const { trail } = history.state;
    const parameters = new URLSearchParams(location.search);
    return {
      ...entry,
      view: await page({ id: id && decodeURIComponent(id), parameters, trail, signal: life.signal }),
    };
  } catch (error) {
    const home = h("a.button", { href: "/" }, "All pictures");
    const element = emptyState("warning", "This cannot be shown", sentence(error.message), home);
    // An outage is over at the next change, and the view is then opened after all.
    const changed = [0, 503].includes(error.status) || activity.isOffline ? show : undefined;
    return { ...entry, view: { title: "Not shown", element, changed } };
  }
}

function keep(entry) {
  kept.delete(entry.key);
  kept.set(entry.key, entry);
  if (kept.size <= KEPT_VIEWS) return;
  const [oldest] = kept.values();
  kept.delete(oldest.key);
  drop(oldest);
}

function drop(entry) {
  if (!kept.has(entry.key)) entry.life.abort();
}

function notePlace() {
  if (!current) return;
  sessionStorage.setItem(current.key, scrollY);
  current.focus = main.contains(document.activeElement) ? document.activeElement : null;
}

function tellOfChange() {
  if (!current) return;
  current.version = activity.version;
  // The badge tells of a server that is away, and its return is a change too.
  Promise.resolve(current.view.changed?.()).catch((error) => {
    if (error.status !== 0) throw error;
    activity.lost();
  });
}

function followLink(event) {
  const link = event.target.closest("a[href]:not([download], [target])");
  const href = link?.getAttribute("href");
  if (!href || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)
    return;
  event.preventDefault();
  if (href.startsWith("#")) document.querySelector(href).focus();
  else go(href, { trail: trailFrom(link) });
}

export function isShortcut(event) {
  const isTyping = event.target.closest("input, select, dialog");
  return !(isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey);
}

function pressKey(event) {
  const action = isShortcut(event) && current?.view.keys?.[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not decide on pictures that nobody has seen.
  if (!event.repeat || current.view.repeating?.includes(event.key.toLowerCase())) action(event);
}
