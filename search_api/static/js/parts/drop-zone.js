// The invitation to add pictures.

import { abilities } from "../abilities.js";
import { h, icon } from "../dom.js";
import { chooseFiles } from "../dropping.js";
import { go } from "../router.js";
import { uploads } from "../uploading.js";
import { emptyState } from "./empty.js";

export async function upload(files) {
  uploads.add(files);
  if (location.pathname !== "/upload") await go("/upload");
}

export function dropZone(heading, text) {
  if (abilities.read_only) return emptyState("pictures", "No pictures yet", "This library is empty.");
  const choose = (attributes) => () => chooseFiles(attributes, upload);
  const zone = emptyState(
    "upload",
    heading,
    text,
    h(
      "button.button.primary.writes",
      { onclick: choose({ multiple: true }) },
      icon("pictures"),
      "Choose pictures",
    ),
    h(
      "button.button.writes",
      { onclick: choose({ webkitdirectory: true }) },
      icon("folder"),
      "Choose a folder",
    ),
  );
  zone.classList.add("drop-zone");
  return zone;
}
