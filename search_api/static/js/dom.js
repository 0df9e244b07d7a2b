// Building elements. A string child becomes a text node, so nobody's text is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.chip.small", {href, onclick}, "text", child)`. False and nullish attributes and children are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `/static/icons.svg#${name}`);
  return svg;
}

export function iconButton(name, label, onclick, classes = "") {
  return h(
    `button.round${classes}`,
    { type: "button", title: label, "aria-label": label, onclick },
    icon(name),
  );
}

/** A form that hands its work to `submitted` and stays on the page. */
export function form(selector, submitted, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submitted(event);
  };
  return h(selector, { onsubmit }, ...children);
}

/** Calls `action` once, when the element first comes near the screen. */
export function whenNear(element, action) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      action();
    },
    { rootMargin: "600px" },
  );
  observer.observe(element);
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
