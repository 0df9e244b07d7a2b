// The library's folders, and what has left it and can come back: forgotten pictures, and work kept aside.

import { activity } from "../activity.js";
import { api } from "../api.js";
import { h, iconButton } from "../dom.js";
import { counted, day, fileName, number } from "../format.js";
import { links, term } from "../links.js";
import { confirmed } from "./confirm.js";
import { button, item, named, panel, place } from "./panel.js";
import { toast } from "./toast.js";

const SHOWN = 100;
const REASONS = {
  replaced: "Its file may show another photo now.",
  gone: "Its file is gone.",
  sidecar: "These keywords went with a sidecar, or were stripped from the file.",
  labels: "A new version of their label file left these out.",
  overruled: "Another program has reversed this since the last export.",
};

/** `urgent` waits for a person's decision, and `element` holds the rest. */
export function recoveryPanels() {
  const places = [place(foldersPanel), place(forgottenPanel), place(keptAsidePanel)];
  async function refresh() {
    const lists = await Promise.all([api.folders(), api.forgotten(SHOWN), api.keptAside(SHOWN)]);
    places.forEach(({ update }, index) => update(lists[index]));
  }
  const [folders, forgotten, urgent] = places.map(({ element }) => element);
  return { urgent, element: h("div", {}, folders, forgotten), refresh };
}

const doing = (work, outcome) => async () => {
  const result = await work();
  activity.expectChange();
  toast(outcome(result));
};

function list(items) {
  const rest = items.length === SHOWN && h("p.muted", {}, `These are the latest ${SHOWN}.`);
  return [h("ul.items", {}, items), rest];
}

function foldersPanel(folders) {
  const line = ({ path, pictures, present, followed }) => {
    const state = followed ? "Followed as it changes" : "Not followed: it changes here when it is scanned";
    return item(
      [
        named(path),
        present ? h("p.muted", {}, state) : h("p.error", {}, "Not there now. Its pictures stay."),
      ],
      h("a", { href: links.search(`folder:${term(path)}`) }, counted(pictures, "picture")),
    );
  };
  const scan = doing(
    api.scanFolders,
    ({ found, changed, vanished }) =>
      `Found ${counted(found, "file")}: ${number(changed)} new or changed, and ${number(vanished)} gone`,
  );
  const how = h(
    "p.muted",
    {},
    "To follow a folder, name it at the start: ",
    h("code", {}, "themetag serve FOLDER"),
  );
  return panel(
    "Folders",
    [folders.length > 0 && h("ul.items", {}, folders.map(line)), how],
    folders.length > 0 && button("Scan now", scan),
  );
}

function forgottenPanel(pictures) {
  const line = ({ id, path, words, until }) => {
    const name = fileName(path);
    const erase = async () => {
      const detail = "Its tags and corrections go for good. The file is not touched.";
      if (await confirmed(`Erase ${name}?`, detail, "Erase"))
        await doing(
          () => api.erase(id),
          () => `Erased ${name}`,
        )();
    };
    return item(
      [
        named(path),
        h("p.muted", {}, [words.join(", "), `Kept until ${day(until)}`].filter(Boolean).join(" · ")),
      ],
      button(
        "Bring back",
        doing(
          () => api.bringBack(id),
          () => `Brought back ${name}`,
        ),
      ),
      iconButton("delete", `Erase ${name}`, erase),
    );
  };
  const none = h(
    "p.muted",
    {},
    "A picture of your folders that you delete can be brought back here for 30 days.",
  );
  return panel("Forgotten pictures", pictures.length ? list(pictures.map(line)) : none);
}

function keptAsidePanel(kept) {
  const line = ({ id, path, reason, added, removed, onto, onto_path: ontoPath }) => {
    const words = [...added, ...removed.map((word) => `not ${word}`)].join(", ");
    const thumbnail = (id) =>
      h("a", { href: links.picture(id) }, h("img", { src: api.thumbnail({ id }), alt: "" }));
    return item(
      [
        [...new Set([id, onto])].filter(Boolean).map(thumbnail),
        named(path),
        h("p", {}, words),
        h("p.muted", {}, REASONS[reason], onto && onto !== id && ` It may be ${fileName(ontoPath)} now.`),
      ],
      onto &&
        button(
          "Put back",
          doing(
            () => api.putBack(id),
            (picture) => `Put back on ${fileName(picture.path)}`,
          ),
        ),
      button(
        "Dismiss",
        doing(
          () => api.dismissKeptAside(id),
          () => "Dismissed",
        ),
      ),
    );
  };
  return kept.length > 0 && panel("Tags that were kept aside", list(kept.map(line)));
}
