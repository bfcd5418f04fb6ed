// What needs a decision, as rows that lead to it.

import { el, icon } from "../dom.js";
import { ago, label, money, titleOf } from "../format.js";
import { redraw, redrawEach } from "../redraw.js";
import { routes } from "../app/routes.js";
import { waiting, watchWaiting } from "../app/waiting.js";

const MOST_REVIEWS = 3;
const ASKED = {
  bargain: "It is your turn to offer or to answer.",
  vote: "The mediator has put a draft to the vote.",
  mediate: "The parties wait for your draft.",
  bid: "You are asked for a bid.",
  bundles: "You are asked for a bid.",
  confirm: "You are asked to stand by your bid.",
  award: "The bids are in.",
};

export function seatDecision(seat, scenario) {
  const title = `Your move as ${seat.party}${scenario ? ` in ${label(scenario)}` : ""}`;
  return { picture: "person", title, text: ASKED[seat.kind], action: "Take your turn", href: routes.negotiation(seat.source, seat.negotiation, seat.party) };
}

/** An agent's item has the agent's name for a title, which says nothing of the deal. */
export function itemTitle({ reference, title, party, ontology }) {
  return reference ?? titleOf({ title: title === party && ontology ? ontology.split("/")[0] : title });
}

/** Which deal an item is about, whose it is, and how much is at stake. */
export function itemAbout(item) {
  const value = item.offers.length === 1 && item.offers[0].value;
  return [itemTitle(item), `for ${item.party}`, value && money(value, item.currency)].filter(Boolean).join(" · ");
}

export function reviewDecision(item) {
  const text = `${itemAbout(item)} · ${ago(item.raised)}`;
  return { picture: "inbox", title: item.summary, text, action: "Review", href: routes.review(item.source, item.id) };
}

/** Fills a list with decisions, each {picture, title, text, action, href}. */
export function drawDecisions(list, decisions) {
  redrawEach(list, decisions, (one) => one.href, () => el("li"), decisionRow);
}

function decisionRow({ picture, title, text, action, href }) {
  return el(
    "a",
    { class: "decision", href },
    el("span", { class: "emblem warn" }, icon(picture)),
    el("span", el("strong", title), el("span", { class: "muted small" }, text)),
    el("span", { class: "decision-action" }, action, icon("arrow-right")),
  );
}

export function decisionsSection(signal) {
  const list = el("ul", { class: "bare decisions" });
  const more = el("span", { class: "small" });
  const section = el("section", { class: "stack tight", "aria-labelledby": "decisions" }, el("div", { class: "row spread" }, el("h2", { id: "decisions" }, "Needs your decision"), more), list);
  watchWaiting(() => {
    const seats = waiting.seats.map((seat) => seatDecision(seat, waiting.runs.find((run) => run.source === seat.source)?.scenario));
    drawDecisions(list, [...seats, ...waiting.reviews.slice(0, MOST_REVIEWS).map(reviewDecision)]);
    redraw(more, waiting.pending, (count) => count > MOST_REVIEWS && el("a", { href: routes.reviews() }, `All ${count} reviews`));
    section.hidden = !list.children.length;
  }, signal);
  return section;
}
