// The library's folders, and what has left it and can come back: forgotten pictures, and work kept aside.

import { h } from "../dom.js";

export function keptPanels() {
  return { element: h("div"), refresh() {} };
}
