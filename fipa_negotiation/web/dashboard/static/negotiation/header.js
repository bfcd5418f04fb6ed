// Who negotiated and how it ended. It tells the latest state, wherever the replay stands.

import { badge, el, notice } from "../dom.js";
import { join, moment, money, several, status, titleOf } from "../format.js";
import { patch } from "../redraw.js";
import { CROWD, looks, named } from "./marks.js";
import { facts, termPairs } from "./section.js";

const LEADING = 3; // Sentences after the first that show without being asked for.
const PROOFS = {
  verified: ["Signed by every party", "good", "shield"],
  untrusted: ["Signed, but nobody trusted vouches for the keys", "warn", "alert"],
  invalid: ["Its signatures do not hold", "bad", "alert"],
  unsigned: ["Not signed by every party", "warn", "alert"],
  override: ["Settled by hand, on one side alone", "warn", "alert"],
};

export function headerPart() {
  const title = el("div", { class: "nv-title" });
  const warnings = el("div", { class: "stack tight" });
  const account = el("section", { class: "nv-account", "aria-label": "What happened" });
  const deals = el("section", { class: "nv-deals", "aria-label": "The deal" });
  return {
    element: el(
      "div",
      { class: "stack" },
      title,
      warnings,
      el("div", { class: "card flush nv-outcome" }, account, deals),
    ),
    update(view) {
      patch(title, heading(view));
      patch(warnings, cautions(view));
      patch(account, told(view));
      patch(deals, struck(view));
      warnings.hidden = !warnings.hasChildNodes();
      deals.hidden = !view.deals.length;
    },
  };
}

function heading(view) {
  const { summary } = view;
  const { tone, icon } = status(summary.status);
  const about = [
    summary.protocol_label,
    summary.reference !== summary.title && summary.reference,
    `Opened ${moment(summary.opened)}`,
  ];
  return [
    el(
      "div",
      { class: "row" },
      el("h1", titleOf(summary)),
      el("span", { role: "status", "aria-label": "Status" }, badge(summary.status_label, tone, icon)),
    ),
    el(
      "p",
      { class: "muted small" },
      [...about, view.viewer && `As ${view.viewer} sees it`].filter(Boolean).join(" · "),
    ),
    parties(view),
  ];
}

function parties(view) {
  const look = looks(view);
  const shown = view.parties.length > CROWD ? view.parties.slice(0, CROWD - 2) : view.parties;
  const rest = view.parties.length - shown.length;
  const chip = ({ name, role, principal }) => {
    const about = [role !== name && role, principal && principal !== name && `for ${principal}`]
      .filter(Boolean)
      .join(", ");
    return el("li", named(name, look(name)), about && el("span", { class: "muted" }, ` ${about}`));
  };
  return el(
    "ul",
    { class: "nv-parties", "aria-label": "Parties" },
    shown.map(chip),
    rest > 0 && el("li", { class: "muted" }, `and ${rest} more`),
  );
}

function cautions({ integrity, notes }) {
  const edited =
    "Parts of it were changed or lost after they were written, so do not rely on this page. The end of the page says where.";
  return [
    !integrity.intact && notice("bad", "alert", el("strong", "This record does not verify. "), edited),
    notes.map((note) => notice("neutral", "info", note)),
  ];
}

function told({ account, summary }) {
  const [first, ...rest] = account.map((sentence) => sentence.text);
  const folded = rest.length > LEADING + 2 ? rest.splice(LEADING) : [];
  const points = (texts) =>
    el(
      "ul",
      { class: "nv-points" },
      texts.map((text) => el("li", text)),
    );
  return [
    el(
      "h2",
      { class: "eyebrow" },
      ["committed", "no-deal", "aborted"].includes(summary.status) ? "How it ended" : "Where it stands",
    ),
    el("p", { class: "nv-lead" }, first ?? "It has only just begun."),
    rest.length > 0 && points(rest),
    folded.length > 0 &&
      el("details", { class: "nv-more" }, el("summary", several(folded.length, "more point")), points(folded)),
  ];
}

function struck(view) {
  const { deals, summary } = view;
  const total = summary.value && money(summary.value, summary.currency);
  const one = deals.length === 1;
  return [
    el("h2", { class: "eyebrow" }, one ? "The deal" : several(deals.length, "deal")),
    total && el("p", { class: "nv-total number" }, total),
    one
      ? dealTerms(view, deals[0])
      : deals.map((deal) => el("details", { class: "nv-more" }, el("summary", dealName(deal)), dealTerms(view, deal))),
  ];
}

function dealName(deal) {
  return `With ${join(deal.parties.slice(1))}${deal.value ? `: ${deal.value.text}` : ""}`;
}

function dealTerms(view, deal) {
  const pairs = termPairs(view, deal.terms);
  const own = Object.entries(deal.own_terms ?? {}).map(([name, value]) => [name.replaceAll("_", " "), value.text]);
  return el(
    "div",
    { class: "stack tight" },
    facts(pairs, pairs.length > 4 ? "nv-pairs nv-halves" : "nv-facts"),
    el(
      "p",
      { class: "row" },
      badge(...PROOFS[deal.proof]),
      deal.work && (deal.work === "done" ? badge("Work done", "good", "check") : badge("Work failed", "bad", "cross")),
    ),
    own.length > 0 && el("details", { class: "nv-more" }, el("summary", "In this agent's own terms"), facts(own)),
  );
}
