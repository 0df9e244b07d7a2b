// One picture: large, with its tags, and below it a strip of related pictures for each of its themes.

import { api } from "../api.js";
import { forget } from "../corrections.js";
import { fill, h, icon, iconButton } from "../dom.js";
import { altText, fileName, folderOf, moment, percent, sentence } from "../format.js";
import { links, term } from "../links.js";
import { strip } from "../parts/strip.js";
import { tagEditor } from "../parts/tag-editor.js";
import { back, go } from "../router.js";
import { beside } from "../trail.js";

const STRIP_PICTURES = 20;
const FIRST_IN_SIGHT = 4;
const SWIPE_PX = 60;

export async function picturePage({ id, trail }) {
  let picture = await api.picture(id);
  const [previous, next] = await beside(id, trail);
  const editor = tagEditor(picture);
  const below = h("div.strips", {}, strips(picture));
  let turn = 0;

  // Replacing the entry lets Back return to the grid, however far the person has walked.
  const walk = (to) => () => to && go(links.picture(to.id), { replace: true, trail });
  const remove = async () => (await forget([picture])) && back();
  if (next) new Image().src = api.preview(next);

  async function changed() {
    const mine = ++turn;
    // It may just have been deleted.
    const latest = await api.picture(id).catch(() => picture);
    if (mine !== turn) return;
    if (latest.themes.length && !picture.themes.length) fill(below, strips(latest));
    editor.update((picture = latest));
  }

  const stage = h(
    "div.stage",
    swipes(walk(previous), walk(next)),
    picture.error ? h("p", {}, icon("warning"), sentence(picture.error)) : large(picture),
    iconButton("back", "Back", back, ".leave"),
    previous && iconButton("left", "Previous picture", walk(previous), ".previous"),
    next && iconButton("right", "Next picture", walk(next), ".next"),
  );
  const name = fileName(picture.path);
  const side = h(
    "aside.side",
    {},
    h("header", {}, h("h1", {}, name), iconButton("delete", "Delete this picture", remove, ".writes")),
    picture.captions.map((caption) => h("p", {}, caption)),
    editor.element,
    h("section", {}, h("h2", {}, "Details"), details(picture)),
  );
  return {
    title: name,
    element: h("article.picture-page", {}, stage, side, below),
    changed,
    repeating: ["arrowleft", "arrowright"],
    keys: {
      arrowleft: walk(previous),
      arrowright: walk(next),
      escape: back,
      t: editor.focus,
      delete: remove,
    },
  };
}

/** The thumbnail, which the browser already has, stands in until the preview arrives. */
function large(picture) {
  const standIn = h("img", { src: api.thumbnail(picture), alt: "" });
  return [
    standIn,
    h("img", { src: api.preview(picture), alt: altText(picture), onload: () => standIn.remove() }),
  ];
}

function swipes(right, left) {
  let start;
  return {
    ontouchstart: ({ touches }) =>
      (start = touches.length === 1 && visualViewport.scale === 1 ? touches[0] : null),
    ontouchend: ({ changedTouches: [end] }) => {
      if (!start) return;
      const across = end.clientX - start.clientX;
      if (Math.abs(across) > Math.max(SWIPE_PX, Math.abs(end.clientY - start.clientY)))
        (across > 0 ? right : left)();
    },
  };
}

function details(picture) {
  const find = (query, text) => h("a", { href: links.search(query) }, text);
  const folder = folderOf(picture.path);
  const rows = [
    ["Taken", find(`taken:${picture.taken.slice(0, 10)}`, moment(picture.taken))],
    ["Size", picture.width && `${picture.width} × ${picture.height}`],
    ["Folder", folder && find(`folder:${term(folder)}`, folder)],
    ...picture.copies.map((path) => ["Copy", path]),
    ["File", picture.missing && "Not in the library's folders now"],
    ["Ref", picture.ref && find(`ref:${term(picture.ref)}`, picture.ref)],
    ...Object.entries(picture.attributes).map(([name, value]) => [
      name,
      find(`${name}:${term(value)}`, value),
    ]),
  ];
  return h(
    "dl",
    {},
    rows.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** Themes overlap, so each strip begins with pictures that those before it did not begin with. */
function varied(id) {
  const seen = new Set();
  let earlier = null;
  return (theme) => async () => {
    const found = api.related(id, { theme, limit: STRIP_PICTURES });
    await (earlier = Promise.allSettled([earlier, found]));
    const pictures = (await found).sort((one, other) => seen.has(one.id) - seen.has(other.id));
    for (const picture of pictures.slice(0, FIRST_IN_SIGHT)) seen.add(picture.id);
    return pictures;
  };
}

function strips({ id, status, themes }) {
  if (status !== "done") return [];
  const related = varied(id);
  const byTheme = themes.map((theme) => {
    const heading = h("h2", {}, icon("themes"), h("a", { href: links.theme(theme.id) }, theme.label));
    return strip([heading, h("small", {}, `${percent(theme.weight)} of this picture`)], related(theme.id));
  });
  const lookalikes = h("a", { href: links.search(`like:${id}`) }, "All that look like it");
  return [
    ...byTheme,
    strip([h("h2", {}, "Related"), h("small", {}, lookalikes)], () =>
      api.related(id, { limit: STRIP_PICTURES }),
    ),
  ];
}
