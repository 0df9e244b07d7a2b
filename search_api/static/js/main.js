// Puts the app together.

import { activity } from "./activity.js";
import { api } from "./api.js";
import { acceptDrops } from "./dropping.js";
import { sentence } from "./format.js";
import { picturePage } from "./pages/picture.js";
import { searchPage } from "./pages/search.js";
import { statusPage } from "./pages/status.js";
import { teachPage } from "./pages/teach.js";
import { themePage } from "./pages/theme.js";
import { themesPage } from "./pages/themes.js";
import { uploadPage } from "./pages/upload.js";
import { upload } from "./parts/drop-zone.js";
import { followNavigation } from "./parts/navigation.js";
import { searchBox } from "./parts/search-box.js";
import { toast } from "./parts/toast.js";
import { start } from "./router.js";

// No action fails in silence, and none needs a handler of its own to say so.
addEventListener("unhandledrejection", ({ reason }) => toast(sentence(reason.message)));

document.getElementById("search").append(searchBox());
followNavigation();

const [abilities] = await Promise.all([api.abilities(), activity.look()]);
document.body.classList.toggle("read-only", abilities.read_only);
if (!abilities.read_only) acceptDrops(upload);

await start({
  "": searchPage,
  search: searchPage,
  "pictures/:id": picturePage,
  themes: themesPage,
  "themes/:id": themePage,
  teach: teachPage,
  upload: uploadPage,
  status: statusPage,
});
