// Each term's offers by round, as small charts with the deal marked. A term with nothing to plot is only listed.

import { el } from "../dom.js";
import { capital, grouped, join, shortened } from "../format.js";
import { arrange, patch } from "../redraw.js";
import { figure, roundAxis } from "./figure.js";
import { CROWD, DEAL, legend, looks } from "./marks.js";
import { facts, isFixed, lastRound, nothingYet, section, upTo } from "./section.js";

const DAY_MS = 86_400_000;
const TIE_SPREAD = 0.1; // Of the axis. Tooltips and tables have the exact values.

export function termsPart() {
  let figures = new Map();
  const [above, grid, below] = [el("div"), el("div", { class: "nv-multiples" }), el("div", { class: "stack tight" })];
  const element = section("Offers by term", above, grid, below);
  return {
    element,
    update(view, round) {
      const charted = chartedTerms(view);
      const wanted = new Map(charted.map((term) => [term.name, figures.get(term.name) ?? figure("nv-small")]));
      for (const [name, old] of figures) if (!wanted.has(name)) old.destroy();
      figures = wanted;
      arrange(
        grid,
        [...wanted.values()].map((one) => one.element),
      );
      const offered = view.terms.some((term) => term.offers.length);
      patch(
        above,
        charted.length > 0
          ? key(view, round)
          : !offered &&
              !view.auction?.bids.length &&
              nothingYet("No offer has been made, so there is nothing to chart."),
      );
      patch(
        below,
        listed(
          view,
          round,
          view.terms.filter((term) => !wanted.has(term.name)),
        ),
      );
      for (const part of [above, grid, below]) part.hidden = !part.hasChildNodes();
      element.hidden = (above.hidden && below.hidden) || view.summary.protocol === "combinatorial";
      for (const term of charted) wanted.get(term.name).show(chart(view, round, term));
    },
    destroy: () => figures.forEach((one) => one.destroy()),
  };
}

export function chartedTerms(view) {
  const plottable = ({ offers }) => offers.length > 0 && offers.every((offer) => offer.number !== null);
  return view.terms.filter((term) => plottable(term) && !isFixed(view, term));
}

/** Who has a series of its own. In a crowd that is the winners and this view's party, and the rest share one. */
function singledOut(view) {
  const offering = new Set(view.terms.flatMap((term) => term.offers.map((offer) => offer.party)));
  const names = view.parties.map((party) => party.name).filter((name) => offering.has(name));
  if (view.parties.length <= CROWD) return { names, others: false };
  const notable = new Set([
    view.viewer,
    view.parties[0].name,
    ...(view.auction?.awards ?? []).map((award) => award.party),
  ]);
  const few = names.filter((name) => notable.has(name)).slice(0, CROWD);
  return { names: few, others: few.length < names.length };
}

function key(view, round) {
  const [look, { names, others }] = [looks(view), singledOut(view)];
  const entries = names.map((name) => ({ label: name, ...look(name) }));
  if (others) entries.push({ label: names.length ? "The others" : "All parties", ...look(null) });
  return legend(upTo(view.deals, round).length ? [...entries, { label: "Deal", ...DEAL }] : entries);
}

function chart(view, round, term) {
  const offers = upTo(term.offers, round);
  const deals = upTo(view.deals, round).filter((deal) => deal.terms[term.name]?.number != null);
  const agreed = deals.map((deal) => ({
    ...deal.terms[term.name],
    round: Math.max(1, deal.round),
    party: deal.parties.at(-1),
  }));
  const [look, { names }, place] = [looks(view), singledOut(view), placer(view, term)];
  const point = (offer) => ({ ...place(offer), note: `${offer.party}, round ${offer.round}: ${offer.text}` });
  const series = [
    { ...look(null), size: 2.5, points: offers.filter((offer) => !names.includes(offer.party)).map(point) },
    ...names.map((name) => ({
      ...look(name),
      line: 1.75,
      size: lastRound(view) > 12 ? 2 : 3.5,
      last: lastRound(view) > 1 ? 3.5 : 4.5,
      points: offers.filter((offer) => offer.party === name).map(point),
    })),
    {
      ...DEAL,
      size: 8,
      points: agreed.map((deal) => ({
        x: view.auction ? place(deal).x : deal.round,
        y: deal.number,
        note: `Deal: ${deal.text}`,
      })),
    },
  ];
  const outcome = agreed.length ? `Deal: ${join([...new Set(agreed.map((deal) => deal.text))], 3)}` : "";
  return {
    title: capital(term.label),
    aside: outcome || (term.currency ?? term.unit),
    summary: [`${capital(term.label)} by round.`, ...movements(offers), outcome && `${outcome}.`].join(" ").trim(),
    plot: { x: roundAxis(lastRound(view)), y: valueAxis(view, term), series },
    columns: ["Round", "Party", "Offer"],
    rows: () => [
      ...offers.map((offer) => [offer.round, offer.party, offer.text]),
      ...agreed.map((deal) => [deal.round, "Deal", deal.text]),
    ],
  };
}

/** Parties are set a little apart wherever they would hide each other: on one choice or value, or in the only round. */
function placer(view, term) {
  const offering = [...new Set(term.offers.map((offer) => offer.party))];
  const shifts = new Map(offering.map((name, index) => [name, (index + 0.5) / offering.length - 0.5]));
  const [across, up] = lastRound(view) === 1 ? [0.7, 0] : [0, term.choices.length ? 0.36 : 0];
  const nudge = across || up ? () => 0 : tieBreaker(term.offers, valueAxis(view, term));
  return (offer) => ({
    x: offer.round + across * (shifts.get(offer.party) ?? 0),
    y: offer.number + up * (shifts.get(offer.party) ?? 0) + nudge(offer),
  });
}

/** How far to move an offer off the same value from others in its round. It is 0 for one that stands alone. */
function tieBreaker(offers, { min, max }) {
  const spot = ({ round, number }) => `${round} ${number}`;
  const parties = (alike) => [...new Set(alike.map(({ party }) => party))].sort();
  const ties = new Map([...Map.groupBy(offers, spot)].map(([at, alike]) => [at, parties(alike)]));
  return (offer) => {
    const tied = ties.get(spot(offer)) ?? [];
    const place = tied.indexOf(offer.party);
    return place < 0 ? 0 : TIE_SPREAD * (max - min) * ((place + 0.5) / tied.length - 0.5);
  };
}

function movements(offers) {
  const byParty = [...Map.groupBy(offers, (offer) => offer.party)];
  const told = byParty.slice(0, CROWD).map(([party, own]) => {
    const [first, last] = [own[0].text, own.at(-1).text];
    return own.length === 1
      ? `${party} offered ${first}.`
      : first === last
        ? `${party} began and ended at ${first}.`
        : `${party} went from ${first} to ${last}.`;
  });
  return offers.length
    ? [...told, ...(byParty.length > CROWD ? ["The table has the other parties."] : [])]
    : ["No offer yet."];
}

function valueAxis(view, term) {
  const numbers = [...term.offers, ...view.deals.map((deal) => deal.terms[term.name])]
    .map((value) => value?.number)
    .filter((number) => number != null);
  const [min, max] = [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
  if (term.choices.length) {
    const ticks =
      term.choices.length > 6
        ? [...new Set(numbers)].sort((a, b) => a - b)
        : term.choices.map((choice) => choice.number);
    return {
      min: ticks[0] - 0.4,
      max: ticks.at(-1) + 0.4,
      ticks,
      text: (number) => shortened(term.choices[number]?.text ?? "", 14),
    };
  }
  const whole = term.type === "integer" || term.type === "date";
  const margin = min === max ? Number(term.increment ?? 1) : 0;
  const low = min >= 0 ? Math.max(0, min - margin) : min - margin;
  return {
    min: low,
    max: max + margin,
    padded: true,
    whole,
    most: 6,
    text: term.type === "date" ? dayText : numberText(max, max - low + margin),
  };
}

function dayText(days) {
  return new Date(days * DAY_MS).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
}

function numberText(largest, span) {
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  return (number) =>
    largest >= 10_000 && span > largest / 100 ? compact.format(number) : grouped(Number(number.toPrecision(12)));
}

function listed(view, round, terms) {
  const [fixed, varied] = [[], []];
  for (const term of terms) {
    const latest = new Map(upTo(term.offers, round).map((offer) => [offer.party, offer.text]));
    const texts = new Set(latest.values());
    const given = term.requested ?? (term.offers.length > 0 && term.default);
    if (texts.size > 1) varied.push([term.label, join([...latest].map(([party, text]) => `${party}: ${text}`))]);
    else if (texts.size || given) fixed.push([term.label, [...texts][0] ?? given.text]);
  }
  const group = (title, pairs) => pairs.length > 0 && [el("h3", { class: "eyebrow" }, title), facts(pairs, "nv-pairs")];
  return [group("Latest offers on other terms", varied), group("Not in dispute", fixed)];
}
