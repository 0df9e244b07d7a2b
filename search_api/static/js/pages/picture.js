// One picture: large, with its tags, and below it strips of related pictures.

import { abilities } from "../abilities.js";
import { api } from "../api.js";
import { forget } from "../corrections.js";
import { fill, h, icon, iconButton } from "../dom.js";
import { altText, fileName, folderOf, moment, sentence } from "../format.js";
import { links, term } from "../links.js";
import { emptyState } from "../parts/empty.js";
import { place } from "../parts/panel.js";
import { relatedStrips } from "../parts/strip.js";
import { tagEditor } from "../parts/tag-editor.js";
import { whereIn } from "../parts/where.js";
import { back, go } from "../router.js";
import { beside } from "../trail.js";

const SWIPE_PX = 60;

export async function picturePage({ id, trail, signal }) {
  let picture = await api.picture(id);
  const [previous, next] = await beside(id, trail);
  // Replacing the entry lets Back return to the grid, however far the person has walked.
  const walk = (to) => () => to && !signal.aborted && go(links.picture(to.id), { replace: true, trail });
  const remove = async () => (await forget([id])) && back();
  const where = whereIn(id);
  const editor = tagEditor(picture, (word) => where.show(picture, word), walk(next));
  const name = h("h1");
  const image = place((error) => (error ? h("p", {}, icon("warning"), sentence(error)) : large(picture)));
  const captions = place((texts) => texts.map((text) => h("p", {}, text)));
  const facts = place(details);
  const below = place(() => relatedStrips(picture));
  let turn = 0;
  if (next) new Image().src = api.preview(next);

  function draw() {
    name.textContent = fileName(picture.path);
    image.update(picture.error, picture.width, picture.height);
    captions.update([...(picture.titles ?? []), ...picture.captions]);
    facts.update({ ...picture, tags: null, suggestions: null, removed: null, themes: null });
    // Strips that changed with every weight would move under the pointer.
    below.update(picture.status, picture.themes.map(({ label }) => label).sort());
    editor.update(picture);
  }

  async function changed() {
    const mine = ++turn;
    try {
      const latest = await api.picture(id);
      if (mine !== turn) return;
      picture = latest;
    } catch (error) {
      if (error.status !== 404) throw error;
      return fill(side, emptyState("delete", "Deleted", "This picture is no longer in the library."));
    }
    draw();
    document.title = `${name.textContent} · themetag`;
  }

  const stage = h(
    "div.stage",
    swipes(walk(previous), walk(next)),
    image.element,
    where.element,
    iconButton("back", "Back", back, ".leave"),
    previous && iconButton("left", "Previous picture", walk(previous), ".previous"),
    next && iconButton("right", "Next picture", walk(next), ".next"),
  );
  const label = "Download the original";
  const original = h(
    "a.round.writes",
    { href: api.original(picture), download: true, title: label, "aria-label": label },
    icon("download"),
  );
  const side = h(
    "aside.side",
    {},
    h("header", {}, name, original, iconButton("delete", "Delete this picture", remove, ".writes")),
    captions.element,
    editor.element,
    facts.element,
  );
  image.element.className = "image";
  below.element.className = "strips";
  draw();
  return {
    title: name.textContent,
    element: h("article.picture-page", {}, stage, side, below.element),
    changed,
    repeating: ["arrowleft", "arrowright"],
    keys: {
      arrowleft: walk(previous),
      arrowright: walk(next),
      escape: back,
      ...(!abilities.read_only && { t: editor.focus, a: editor.acceptAll, delete: remove }),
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
  const each = (names, query) =>
    names?.length && names.map((name, place) => [place > 0 && ", ", find(query(name), name)]);
  const folder = folderOf(picture.path);
  const rows = [
    ["Taken", find(`taken:${picture.taken.slice(0, 10)}`, moment(picture.taken))],
    ["Place", each(picture.place, (name) => `place:${term(name)}`)],
    ["People", each(picture.people, (name) => `text:${term(name)}`)],
    ["Size", picture.width && `${picture.width} × ${picture.height}`],
    ["Folder", folder && find(`folder:${term(folder)}`, folder)],
    ...(picture.copies ?? []).map((path) => ["Copy", path]),
    ["File", picture.missing && "Not in the library's folders now"],
    ["Ref", picture.ref && find(`ref:${term(picture.ref)}`, picture.ref)],
    ...Object.entries(picture.attributes).map(([name, value]) => [
      name,
      find(`${name}:${term(String(value))}`, String(value)),
    ]),
  ];
  const list = rows
    .filter(([, value]) => value)
    .map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return [
    h("section", {}, h("h2", {}, "Details"), h("dl", {}, list)),
    picture.text?.length > 0 &&
      h("section", {}, h("h2", {}, "Text in the picture"), h("p.text", {}, picture.text.join("\n"))),
  ];
}
