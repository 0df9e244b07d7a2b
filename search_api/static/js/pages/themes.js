// The gallery of themes: the top of the tree, or all whose names hold some text.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, quoted } from "../format.js";
import { emptyState } from "../parts/empty.js";
import { themeCards } from "../parts/theme-cards.js";

export async function themesPage({ parameters }) {
  let all = await api.themes();
  const gallery = h("div");
  const count = h("p.muted");
  const label = "Find a theme";
  const filter = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: parameters.get("q"),
    oninput,
  });

  function oninput() {
    history.replaceState(
      history.state,
      "",
      filter.value ? `?${new URLSearchParams({ q: filter.value })}` : "/themes",
    );
    draw();
  }

  function draw() {
    const text = filter.value.trim().toLowerCase();
    const shown = all.filter((theme) => (text ? theme.label.toLowerCase().includes(text) : !theme.parent));
    const branches = new Set(all.map((theme) => theme.parent).filter(Boolean));
    count.textContent = counted(all.length - branches.size, "theme");
    filter.hidden = count.hidden = !all.length;
    fill(gallery, shown.length ? themeCards(shown, all) : nothing(text));
  }

  async function changed() {
    const latest = await api.themes();
    // Sizes alone change all through an import, and are not worth every cover blinking.
    const names = (themes) =>
      themes
        .map(({ id, label }) => id + label)
        .sort()
        .join();
    if (names(latest) === names(all)) return;
    all = latest;
    draw();
  }

  draw();
  const heading = h("header.heading", {}, h("h1", {}, "Themes"), count, filter);
  return { title: "Themes", element: h("div.page", {}, heading, gallery), keep: true, changed };
}

function nothing(text) {
  if (text) return emptyState("search", "No such theme", `No theme has ${quoted(text)} in its name.`);
  const upload = h("a.button.primary.writes", { href: "/upload" }, "Add pictures");
  return emptyState(
    "themes",
    "No themes yet",
    "Themes are groups of pictures with a common subject. They form by themselves as the library grows.",
    upload,
  );
}
