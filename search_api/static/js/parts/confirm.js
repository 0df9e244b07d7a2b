// A question before something that reaches far, or cannot be undone.

import { h } from "../dom.js";

export function confirmed(question, detail, action, look = "danger") {
  const buttons = [
    h("button.button", { autofocus: true }, "Cancel"),
    h(`button.button.${look}`, { value: "yes" }, action),
  ];
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", {}, question),
    h("p.muted", {}, detail),
    h("form.actions", { method: "dialog" }, buttons),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
