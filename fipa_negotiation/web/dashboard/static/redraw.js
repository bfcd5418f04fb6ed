// Brings what is on the page up to date, so that a live update takes away neither the focus nor a selection.
// `patch` keeps each element, with its scroll and whether it is open, and with the listeners that it was first built
// with. So it is for what only shows. `redraw` builds anew when the data has changed, and is for what has listeners.

import { el, fill } from "./dom.js";

const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";
const drawn = new WeakMap();

/** Fills `element` with `render(data)`, unless it shows that data already. */
export function redraw(element, data, render) {
  const print = JSON.stringify(data);
  if (drawn.has(element) && drawn.get(element) === print) return element;
  drawn.set(element, print);
  const place = [...element.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  fill(element, render(data));
  if (place >= 0) (element.querySelectorAll(FOCUSABLE)[place] ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
  return element;
}

/** One child for each item, made by `make()` and filled by `render(item)`. An item keeps its child while its key lasts. */
export function redrawEach(parent, items, key, make, render) {
  const kept = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const children = items.map((item) => kept.get(key(item)) ?? make());
  const focused = document.activeElement;
  arrange(parent, children);
  if (parent.contains(focused) && focused !== document.activeElement) focused.focus({ preventScroll: true });
  items.forEach((item, index) => {
    children[index].dataset.key = key(item);
    redraw(children[index], item, render);
  });
}

/** Makes the parent's children look like these, which are given as to `el`. */
export function patch(parent, ...children) {
  adopt(parent, el("div", children));
}

/** Makes `kept` look like `fresh`, an element of the same kind. */
export function morph(kept, fresh) {
  for (const { name } of [...kept.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) kept.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (kept.getAttribute(name) === value) continue;
    if (name === "style")
      kept.style.cssText = value; // The CSP forbids the attribute, and allows this.
    else kept.setAttribute(name, value);
  }
  adopt(kept, fresh);
}

function adopt(parent, source) {
  const old = [...parent.childNodes];
  const wanted = [...source.childNodes];
  wanted.forEach((fresh, index) => {
    const kept = old[index];
    if (!kept) parent.append(fresh);
    else if (kept.nodeName !== fresh.nodeName) kept.replaceWith(fresh);
    else if (kept.nodeType === Node.ELEMENT_NODE) morph(kept, fresh);
    else if (kept.data !== fresh.data) kept.data = fresh.data;
  });
  old.slice(wanted.length).forEach((gone) => gone.remove());
}

/** Puts exactly these elements in the parent, and moves none that is already in its place. */
export function arrange(parent, elements) {
  const wanted = new Set(elements);
  [...parent.children].filter((child) => !wanted.has(child)).forEach((gone) => gone.remove());
  let next = parent.firstElementChild;
  for (const element of elements) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}

/** Gives a select these [value, text] options, and keeps its choice while that is among them. */
export function offerChoices(select, choices) {
  const chosen = select.value;
  patch(
    select,
    choices.map(([value, text]) => el("option", { value }, text)),
  );
  select.selectedIndex = Math.max(
    0,
    choices.findIndex(([value]) => value === chosen),
  );
  return select.value;
}
