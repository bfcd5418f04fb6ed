// The review desk: the items that wait, or every item with its ruling.

import { el, emptyState, fill } from "../dom.js";
import { ago, moment, sentence, several } from "../format.js";
import { redraw, redrawEach } from "../redraw.js";
import { get } from "../app/api.js";
import { heading } from "../app/controls.js";
import { listen } from "../app/events.js";
import { loadedInto } from "../app/loader.js";
import { pager } from "../app/pager.js";
import { note, routes } from "../app/routes.js";
import { setTitle } from "../app/shell.js";
import { itemAbout } from "../pages/decisions.js";
import { excessList } from "./excess.js";
import { itemBadge, rulingLine } from "./status.js";

const PAGE = 20;
const keyOf = (item) => `${item.source}/${item.id}`;

export function deskPage(root, { query, signal }) {
  let state = query.status === "all" ? "all" : "";
  let items = [];
  const cases = new Map();
  const pages = pager(query, () => asked().then(() => card.scrollIntoView()));
  const tabs = [["", "Waiting"], ["all", "All, with past rulings"]].map(([value, text]) => el("button", { class: "chip", value, onclick: () => choose(value) }, text));
  const list = el("ul", { class: "bare items" });
  const empty = el("div");
  const card = el("section", { class: "card flush" }, el("div", { class: "desk-tools chips", role: "group", "aria-label": "Which items" }, tabs), list, empty, pages.element);
  const { element, refresh } = loadedInto(card, { signal, draw, load: () => get("reviews", { status: state, after: pages.cursor(), limit: PAGE }) });

  function draw({ reviews, next, pending }) {
    items = reviews;
    for (const tab of tabs) tab.ariaPressed = String(tab.value === state);
    pages.show(next, `${several(pending, "item")} waiting`);
    pages.element.hidden = !next && !pages.passed();
    redraw(empty, [items.length > 0, state], ([any]) => !any && nothing(state));
    drawItems();
    fetchCases();
  }

  function drawItems() {
    redrawEach(list, items.map((item) => ({ ...item, case: cases.get(keyOf(item)) })), keyOf, () => el("li", { class: "item" }), itemRow);
  }

  /** What exceeds authority takes a request for each item, and never changes. Without it, a row shows the cause. */
  async function fetchCases() {
    for (const item of items) {
      if (signal.aborted || item.status !== "pending" || item.withheld || cases.has(keyOf(item))) continue;
      cases.set(keyOf(item), null);
      cases.set(keyOf(item), await get(["reviews", item.source, item.id]).catch(() => null));
      drawItems();
    }
  }

  function asked() {
    note(routes.reviews({ status: state, after: pages.trail() }), { step: true });
    return refresh();
  }

  function choose(value) {
    state = value;
    pages.rewind();
    asked();
  }

  listen(["reviews", "run"], refresh, signal);
  setTitle("Review desk");
  fill(root, heading("Review desk", "When a deal goes beyond what an agent may agree to, it stops and asks you."), element);
  return refresh();
}

function itemRow(item) {
  const waits = item.status === "pending";
  return [
    el("div", { class: "row spread" }, el("span", { class: "muted small" }, itemAbout(item), " · ", el("time", { datetime: item.raised, title: moment(item.raised) }, ago(item.raised))), itemBadge(item)),
    el("h2", el("a", { href: routes.review(item.source, item.id) }, item.summary)),
    waits && ((item.case && excessList(item.case)) || el("p", { class: "muted small" }, sentence(item.cause))),
    rulingLine(item) && el("p", { class: "small" }, rulingLine(item), item.ruling?.note && el("span", { class: "muted" }, `: “${item.ruling.note}”`)),
  ];
}

function nothing(all) {
  if (all) return emptyState("inbox", "No reviews yet", "Each item stays here with its ruling, and the name of whoever gave it.");
  return emptyState("check", "Nothing needs a decision", "New items appear here the moment that an agent asks.");
}
