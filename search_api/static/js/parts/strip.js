// A row of related pictures that scrolls sideways. It loads when it comes near the screen.

import { fill, h, iconButton, whenNear } from "../dom.js";
import { tile } from "./tile.js";

export function strip(heading, load) {
  const row = h("div.reel");
  const turn = (step) => () => row.scrollBy({ left: step * 0.8 * row.clientWidth, behavior: "smooth" });
  const arrows = h(
    "div.arrows",
    {},
    iconButton("left", "Earlier", turn(-1)),
    iconButton("right", "Further", turn(1)),
  );
  const section = h("section.strip", {}, h("header", {}, heading, arrows), row);
  whenNear(section, async () => {
    const pictures = await load();
    fill(
      row,
      pictures.map((picture) => tile(picture)),
    );
    section.hidden = !pictures.length;
    arrows.hidden = row.scrollWidth <= row.clientWidth;
  });
  return section;
}
