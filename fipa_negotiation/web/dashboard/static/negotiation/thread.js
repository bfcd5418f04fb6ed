// The thread: a list of steps, drawn as a sequence diagram.
// Only its latest steps are in the page until more are asked for, and nothing moves under a reader who has scrolled back.

import { el } from "../dom.js";
import { grouped, several } from "../format.js";
import { arrange, morph, offerChoices, patch } from "../redraw.js";
import { laneHeads, lanesOf, lifelines } from "./lanes.js";
import { looks } from "./marks.js";
import { roving } from "./roving.js";
import { isFixed, nothingYet, upTo } from "./section.js";
import { stepItem } from "./step.js";

const WHOLE = 160; // A thread of up to this many steps is shown whole, and a longer one a page at a time.
const PAGE = 50;
const PRINT_EVENTS = ["beforeprint", "afterprint"];
const NEAR = 24; // Within this many pixels of the end, the reader is following.

/** `update(view, round)` leaves out what came after that round, if one is given. */
export function threadView(container) {
  let view = null;
  let round = Infinity;
  let first = 0;
  let length = PAGE;
  let following = true;
  let top = 0;
  let printing = false;
  let drawn = new Map();

  const technical = el("input", { type: "checkbox", onchange: () => draw() });
  const technicalCount = el("span");
  const party = el("select", { "aria-label": "Whose steps", onchange: () => draw(true) });
  const heads = el("div", { class: "nv-heads", "aria-hidden": true });
  const lines = el("div", { class: "nv-lifelines", "aria-hidden": true });
  const earlier = el("button", { type: "button", class: "button small nv-earlier", onclick: showEarlier });
  const list = el("ol", {
    class: "nv-steps",
    "aria-label": "Steps",
    "aria-description": "The arrow keys move between steps.",
  });
  const settleStop = roving(list);
  const keys = el("p", { class: "nv-keys", "aria-hidden": true }, "↑ ↓ other steps · Enter opens");
  const empty = nothingYet("");
  const pane = el(
    "div",
    { class: "nv-pane", tabindex: 0, role: "group", "aria-label": "Sequence diagram" },
    heads,
    el("div", { class: "nv-sheet" }, lines, earlier, list, empty),
  );
  const tools = el(
    "div",
    { class: "row nv-tools" },
    party,
    el("label", { class: "row small muted" }, technical, technicalCount),
  );
  const root = container.appendChild(el("div", { class: "nv-thread" }, tools, pane, keys));

  const atEnd = () => pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR;
  pane.addEventListener("scroll", () => {
    following = atEnd() || (following && pane.scrollTop >= top);
    top = pane.scrollTop;
  });
  // Whoever opens a step is reading it.
  pane.addEventListener("toggle", () => (following = atEnd() && !list.querySelector("[open]")), true);
  const resizing = new ResizeObserver(toEnd);
  resizing.observe(pane);

  for (const event of PRINT_EVENTS) addEventListener(event, print);

  function toEnd() {
    if (!following) return;
    pane.scrollTop = pane.scrollHeight;
    top = pane.scrollTop;
  }

  function print({ type }) {
    printing = type === "beforeprint";
    if (view) draw();
  }

  function showEarlier() {
    const below = pane.scrollHeight - pane.scrollTop;
    [first, length, following] = [Math.max(0, first - PAGE), length + PAGE, false];
    draw();
    pane.scrollTop = pane.scrollHeight - below;
    if (earlier.hidden) pane.focus({ preventScroll: true });
  }

  function draw(jump = false) {
    const look = looks(view);
    const lanes = lanesOf(view, look);
    const whose = offerChoices(party, [
      ["", "All parties"],
      ...(lanes.shared ? view.parties : []).map(({ name }) => [name, name]),
    ]);
    const theirs = upTo(view.steps, round).filter(
      (step) => !whose || step.sender === whose || step.receivers.includes(whose),
    );
    const steps = technical.checked ? theirs : theirs.filter((step) => !step.technical);
    following ||= jump;
    first = Math.min(following ? Infinity : first, steps.length > WHOLE ? Math.max(0, steps.length - length) : 0);

    root.className = `nv-thread nv-${lanes.kind}${lanes.shared ? " nv-shared" : ""}`;
    root.style.setProperty("--lanes", lanes.lanes.length);
    party.hidden = !lanes.shared;
    patch(heads, laneHeads(lanes));
    patch(lines, lifelines(lanes));
    patch(technicalCount, `Technical steps (${grouped(theirs.filter((step) => step.technical).length)})`);
    patch(earlier, `Show ${several(Math.min(first, PAGE), "earlier step")}`);
    patch(
      empty,
      theirs.length
        ? "No offer yet. The parties are showing each other their credentials."
        : "Nothing has been said yet.",
    );
    earlier.hidden = first === 0 || printing;
    empty.hidden = steps.length > 0;
    drawn = items(view, steps.slice(printing ? 0 : first), { lanes, look }, drawn);
    arrange(
      list,
      [...drawn.values()].map((item) => item.element),
    );
    settleStop();
    toEnd();
  }

  return {
    update(next, cut = Infinity) {
      const jump = cut !== round;
      [view, round] = [next, cut];
      draw(jump);
    },
    destroy() {
      resizing.disconnect();
      for (const event of PRINT_EVENTS) removeEventListener(event, print);
      root.remove();
    },
  };
}

/** The list's items by key. A step's number may change in a live run, so neither key nor stamp holds it. */
function items(view, steps, drawing, drawn) {
  const fixed = new Set(view.terms.filter((term) => isFixed(view, term)).map((term) => term.name));
  const setting = JSON.stringify([view.parties.map((party) => party.name), [...fixed]]);
  const before = offersBefore(view);
  const found = new Map();
  const add = (name, stamp, build) => {
    let key = name;
    while (found.has(key)) key += "+";
    const kept = drawn.get(key);
    if (kept && (kept.stamp !== stamp || kept.setting !== setting)) morph(kept.element, build());
    found.set(key, { stamp, setting, element: kept?.element ?? build() });
  };
  steps.forEach((step, index) => {
    if (step.round > 0 && step.round !== steps[index - 1]?.round) {
      add(`round ${step.round}`, "", () => el("li", { class: "nv-round" }, el("span", `Round ${grouped(step.round)}`)));
    }
    const build = () => stepItem(step, { ...drawing, before: before.get(step), terms: view.terms, fixed });
    add(`${step.time} ${step.round} ${step.act} ${step.sender}`, JSON.stringify({ ...step, step: 0 }), build);
  });
  return found;
}

function offersBefore(view) {
  const [latest, before] = [new Map(), new Map()];
  for (const step of view.steps.filter(({ category, act }) => category === "offer" && act !== "seal")) {
    before.set(step, latest.get(step.sender));
    latest.set(step.sender, step.terms);
  }
  return before;
}
