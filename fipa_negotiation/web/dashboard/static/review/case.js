// One review item: why it was raised, the thread so far, the ruling, and what came of it.

import { el, fill, notice } from "../dom.js";
import { moment, sentence } from "../format.js";
import { redraw } from "../redraw.js";
import { get } from "../app/api.js";
import { announce, backLink, heading } from "../app/controls.js";
import { loadedInto } from "../app/loader.js";
import { problemNotice } from "../app/problems.js";
import { routes } from "../app/routes.js";
import { setTitle } from "../app/shell.js";
import { waitingIn, watchWaiting } from "../app/waiting.js";
import { threadView } from "../negotiation/thread.js";
import { drawDecisions, itemTitle, reviewDecision, seatDecision } from "../pages/decisions.js";
import { followNegotiation } from "../pages/follow.js";
import { excessList } from "./excess.js";
import { rulingForm } from "./ruling.js";
import { outcome, rulingRecord, termFacts } from "./sequel.js";
import { itemBadge, rulingLine } from "./status.js";

export function casePage(root, { parts: [source, id], query, signal }) {
  const [head, due, queued, deciding, whole, lost, drawing] = Array.from({ length: 7 }, () => el("div"));
  const [matter, record, next] = [el("section", { class: "card stack" }), el("div", { class: "stack tight" }), el("div", { class: "stack sequel" })];
  const title = el("h2", { id: "decision", tabindex: -1 });
  const further = el("ul", { class: "bare decisions" });
  const decision = el("section", { class: "card stack case-decision", "aria-labelledby": "decision" }, title, due, queued, deciding, record, next);
  const thread = el("section", { class: "card stack case-thread" }, el("div", { class: "row spread" }, el("h2", "The negotiation so far"), whole), lost, drawing);
  const content = el("div", { class: "stack loose" }, head, further, el("div", { class: "case" }, matter, decision, thread));
  let item = null;
  let drawn = null;
  let signed = [];

  const { element, refresh } = loadedInto(content, { signal, load, draw });

  /** An item can be ruled on even if its thread cannot be read. */
  async function load() {
    const found = await get(["reviews", source, id], { party: query.party });
    const party = found.withheld ? query.party : found.party;
    return get(["negotiations", source, found.negotiation], { party }).then((view) => ({ found, view }), (error) => ({ found, error }));
  }

  function draw({ found, view, error }) {
    item = found;
    const pending = item.status === "pending";
    const terms = view?.terms.map(({ name, type, unit, currency }) => ({ name, type, unit, currency })) ?? [];
    setTitle(`Review: ${itemTitle(item)}`);
    redraw(head, [item.status, item.queued, item.summary], () => heading(itemTitle(item), `The agent of ${item.party} asked for a review on ${moment(item.raised)}.`, itemBadge(item)));
    redraw(matter, [item.summary, item.excess, view?.reviews.find((one) => one.id === item.id)?.offers], ([, , offers]) => matterOf(item, offers ?? [], terms));
    if (!pending && deciding.contains(document.activeElement)) title.focus();
    fill(title, pending ? "Your decision" : "The decision");
    redraw(due, pending && view && deadlineOf(view), (text) => text && notice("warn", "clock", el("span", { class: "small" }, text)));
    redraw(whole, pending && Boolean(view), (shown) => shown && el("a", { class: "small", href: routes.negotiation(source, item.negotiation, query.party) }, "Charts and replay"));
    redraw(queued, pending && item.queued, (waits) => waits && notice("info", "clock", rulingLine(item), " Until then, another ruling replaces it."));
    redraw(deciding, pending, () => pending && rulingForm(() => item, ruled));
    redraw(record, [item.status, item.ruling, signed], () => !pending && rulingRecord(item, terms, signed));
    redraw(next, !pending && view && [view.summary.status, view.account[0], view.deals], (shown) => shown && outcome(view));
    redraw(lost, error?.cause, () => error && problemNotice(error, "The thread cannot be shown."));
    if (view) (drawn ??= threadView(drawing)).update(view);
    drawFurther();
  }

  function drawFurther() {
    if (!item) return;
    const { seats, reviews } = waitingIn(source, item.negotiation);
    drawDecisions(further, [...seats.map((seat) => seatDecision(seat)), ...reviews.filter((one) => one.id !== item.id).map(reviewDecision)]);
  }

  function ruled(answer) {
    signed = answer.signed;
    announce(answer.taken ? "Your ruling is in the journal." : "Your ruling waits for the agent.");
    return refresh();
  }

  fill(root, backLink(routes.reviews(), "Review desk"), element);
  followNegotiation(source, () => item?.negotiation, refresh, signal);
  watchWaiting(drawFurther, signal);
  signal.addEventListener("abort", () => drawn?.destroy());
  return refresh();
}

/** What the account says of the message that put the other side off, which is until when. */
function deadlineOf({ steps, account }) {
  const deferral = steps.findLast(({ act }) => act === "defer");
  return deferral && account.find(({ step }) => step === deferral.step)?.text;
}

function matterOf(item, offers, terms) {
  const offered = ({ counterparty, terms: values, value, beyond }) =>
    el("div", { class: "stack tight" }, el("div", { class: "row spread" }, el("h3", counterparty ? `The terms with ${counterparty}` : "The terms"), value && el("span", { class: "muted small number" }, `Worth ${value.text}`)), termFacts(values, beyond));
  return [el("h2", item.summary), excessList(item, terms) || el("p", { class: "muted" }, sentence(item.cause)), offers.map(offered)];
}
