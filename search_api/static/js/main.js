// Puts the app together.

import { abilities } from "./abilities.js";
import { activity } from "./activity.js";
import { Refusal } from "./api.js";
import { acceptDrops } from "./dropping.js";
import { sentence } from "./format.js";
import { inAndOutPage } from "./pages/in-and-out.js";
import { picturePage } from "./pages/picture.js";
import { reviewPage } from "./pages/review.js";
import { searchPage } from "./pages/search.js";
import { statusPage } from "./pages/status.js";
import { teachPage } from "./pages/teach.js";
import { themePage } from "./pages/theme.js";
import { themesPage } from "./pages/themes.js";
import { uploadPage } from "./pages/upload.js";
import { wordsPage } from "./pages/words.js";
import { upload } from "./parts/drop-zone.js";
import { followNavigation } from "./parts/navigation.js";
import { searchBox } from "./parts/search-box.js";
import { toast } from "./parts/toast.js";
import { start } from "./router.js";

// No action fails in silence, and none needs a handler of its own to say so.
addEventListener("unhandledrejection", (event) => {
  toast(sentence(event.reason.message));
  if (event.reason instanceof Refusal) event.preventDefault();
});

// The second click of a double click lands on whatever the first has put there: the next tag or picture.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not(.next, .previous, .arrows *)")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

document.getElementById("search").append(searchBox());
followNavigation();

if (!abilities.read_only) acceptDrops(upload);

const writing = (page) => (abilities.read_only ? refuse : page);
function refuse() {
  throw new Error("Your token is read-only, and this page is for making changes.");
}

await activity.look();
await start({
  "": searchPage,
  search: searchPage,
  "pictures/:id": picturePage,
  themes: themesPage,
  "themes/:id": themePage,
  review: writing(reviewPage),
  teach: writing(teachPage),
  words: writing(wordsPage),
  upload: writing(uploadPage),
  "in-and-out": writing(inAndOutPage),
  status: statusPage,
});
