// The bids, winners and payments of a call. A bid shows from the round in which this view learnt what it says.

import { badge, el, icon } from "../dom.js";
import { capital, grouped, join, moment, percent } from "../format.js";
import { patch } from "../redraw.js";
import { DEAL, legend, looks, mark, named } from "./marks.js";
import { chips, facts, nothingYet, reached, section, upTo } from "./section.js";

const FEW = 8;
const UNKNOWN = "Another bidder";
const RULES = {
  "own-bid": () => "The price is its own bid.",
  "second-bid": (setter) => `The price is the second-best bid${setter ? `, by ${setter}` : ""}.`,
  "second-score": (setter) => `At this price it would have tied with ${setter ?? "the runner-up"}.`,
  reserve: () => "The price is set by the call's limit, which no other bid beat.",
  vcg: () => "The price is set by the other bids.",
};

export function auctionPart() {
  let shown = null;
  let all = false;
  const [above, bids, below] = [
    el("div", { class: "stack" }),
    el("div", { class: "scroll-x" }),
    el("div", { class: "stack tight" }),
  ];
  const more = el("button", { type: "button", class: "button small", onclick: showOthers });
  const element = section("Bids and payments", above, bids, more, below);

  function showOthers() {
    all = !all;
    update(...shown);
  }

  function update(view, round) {
    shown = [view, round];
    const { auction } = view;
    element.hidden = !auction;
    if (!auction) return;
    const look = looks(view);
    const awards = upTo(auction.awards, round);
    const rows = standings(auction, round);
    const none = nothingYet(
      reached(auction.called, round) ? "No bid has come in." : "The call for bids has not gone out.",
    );
    patch(
      above,
      el("p", { class: "small muted" }, auction.rule),
      awards.length > 0 &&
        el(
          "ul",
          { class: "nv-awards", "aria-label": "Awards" },
          awards.map((award) => awarded(view, award, round, look)),
        ),
    );
    patch(bids, rows.length ? table(view, all ? rows : rows.slice(0, FEW), round, look) : none);
    patch(more, all ? `Show the first ${FEW}` : `Show all ${grouped(rows.length)}`);
    more.hidden = rows.length <= FEW;
    patch(below, key(auction, rows, awards), facts(conditions(view, awards), "nv-pairs"));
  }

  return { element, update };
}

function awarded(view, award, round, look) {
  const fell = reached(award.void, round);
  const binding = upTo(view.deals, round).some((deal) => deal.parties.includes(award.party));
  const verb = view.auction.direction === "selling" ? ["Pays", "Would have paid"] : ["Is paid", "Would have been paid"];
  const particular = view.terms.filter(
    ({ name, requested, default: usual }) =>
      Object.hasOwn(award.terms, name) &&
      ![requested ?? usual, award.payment].some((one) => one?.text === award.terms[name].text),
  );
  const whole = award.value ?? award.payment;
  const price = award.payment && award.payment.text !== whole.text && `At a price of ${award.payment.text}.`;
  return el(
    "li",
    { class: fell && "nv-void" },
    el(
      "p",
      { class: "row spread" },
      el("strong", named(award.party, look(award.party))),
      " ",
      fell
        ? badge("Fell through", "neutral", "ban")
        : binding
          ? badge("Winner", "good", "check")
          : badge("Chosen, not yet binding", "warn", "clock"),
    ),
    whole &&
      el(
        "p",
        el("span", { class: "small muted" }, `${verb[Number(fell)]} `),
        el("span", { class: "nv-payment number" }, whole.text),
      ),
    el("p", { class: "small muted" }, [price, RULES[award.price_rule](award.price_setter)].filter(Boolean).join(" ")),
    particular.length > 0 && chips(particular.map(({ name, label }) => [label, award.terms[name].text])),
  );
}

/** A row for each bidder, or for each bundle, the best first. */
function standings(auction, round) {
  const bidders = new Map(auction.bidders.map((bidder) => [bidder.party, bidder]));
  const bids = upTo(auction.bids, round);
  const bidding = new Set(bids.map((bid) => bid.party));
  const rows = [...Map.groupBy(bids, (bid) => JSON.stringify([bid.party, bid.bundle])).values()].map((own) => {
    const won = own.findLast((bid) => reached(bid.won, round));
    return { bidder: bidders.get(own[0].party), bid: won ?? own.at(-1), own, won: Boolean(won) };
  });
  const sign = auction.direction === "selling" ? 1 : -1;
  const merit = ({ bid }) => bid.score?.number ?? bid.utility ?? sign * (bid.price?.number ?? 0);
  const silent = auction.bidders.filter(
    (bidder) => !bidding.has(bidder.party) && (reached(bidder.called, round) || reached(bidder.out, round)),
  );
  return [
    ...rows.sort((a, b) => b.won - a.won || merit(b) - merit(a)),
    ...silent.map((bidder) => ({ bidder, own: [] })),
  ];
}

function table(view, rows, round, look) {
  const { auction } = view;
  const has = (field) => rows.some(({ bid }) => bid?.[field] != null);
  const merit = has("score")
    ? ["Score", (bid) => bid.score?.text]
    : has("utility")
      ? [`Worth to ${view.parties[0].name}`, (bid) => percent(bid.utility)]
      : null;
  const place = scale(auction);
  const paid = new Map(
    upTo(auction.awards, round)
      .filter((award) => !reached(award.void, round))
      .map((award) => [award.party, award.payment]),
  );
  const row = ({ bidder, bid, own, won }) => {
    const name = bid?.party ?? bidder?.party;
    const payment = won && bid.bundle === null && paid.get(name);
    return el(
      "tr",
      { class: won && "nv-won" },
      el(
        "th",
        { scope: "row" },
        named(name ?? UNKNOWN, look(name)),
        el("span", { class: "nv-result" }, " ", result(bidder, bid, won, paid, round)),
      ),
      el(
        "td",
        { class: bid?.items.length ? "nv-items" : "nv-range" },
        bid?.items.length ? bundle(bid) : bid && track(own, bid, payment, auction.reserve, place, look(name)),
      ),
      el(
        "td",
        { class: "number" },
        bid?.price?.text ?? "–",
        own[0]?.price &&
          own[0].price.text !== bid.price?.text &&
          el("span", { class: "nv-result" }, ` from ${own[0].price.text}`),
      ),
      merit && el("td", { class: "number" }, (bid && merit[1](bid)) ?? "–"),
    );
  };
  const head = (text, kind) => el("th", { scope: "col", class: kind }, text);
  const middle = has("bundle")
    ? head("Bundle", "nv-items")
    : head(has("price") ? "Low to high" : el("span", { class: "visually-hidden" }, "Low to high"), "nv-range");
  return el(
    "table",
    { class: "table nv-bids", "aria-label": "Bids" },
    el("thead", el("tr", head("Bidder"), middle, head("Bid", "number"), merit && head(merit[0], "number"))),
    el("tbody", rows.map(row)),
  );
}

function result(bidder, bid, won, paid, round) {
  if (won) return [icon("check"), " Won"];
  if (reached(bidder?.out, round)) return capital(bidder.why_out);
  if (bid) return paid.size ? "Was not chosen" : "In the running";
  return reached(bidder.sealed, round) ? [icon("lock"), " Sealed bid"] : "No bid yet";
}

function bundle({ items, groups }) {
  const alternative =
    groups.length > 0 && el("span", { class: "nv-result" }, `Only one of its “${groups.join("” or “")}” bids can win`);
  return [chips(items.map((item) => ["", item])), alternative];
}

/** Where a price lies among all of the call's, from 0 to 1. */
function scale({ bids, awards, reserve }) {
  const prices = [...bids.map((bid) => bid.price), ...awards.map((award) => award.payment), reserve]
    .filter(Boolean)
    .map((price) => price.number);
  const [low, high] = [
    prices.reduce((a, b) => Math.min(a, b), Infinity),
    prices.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
  return (price) => (high > low ? (price.number - low) / (high - low) : 0.5);
}

function track(own, bid, payment, reserve, place, look) {
  if (!bid.price) return null;
  const at = (price, kind, ...children) => el("span", { class: kind, style: { "--at": place(price) } }, children);
  const said = [`Bid ${bid.price.text}`, payment && `price paid ${payment.text}`, reserve && `limit ${reserve.text}`]
    .filter(Boolean)
    .join(", ");
  return el(
    "span",
    { class: "nv-track", role: "img", "aria-label": said, title: said },
    reserve && at(reserve, "nv-limit"),
    own
      .filter((one) => one !== bid && one.price)
      .slice(-FEW)
      .map((one) => at(one.price, "nv-former", mark(look))),
    at(bid.price, null, mark(look)),
    payment && at(payment, null, mark(DEAL)),
  );
}

function key(auction, rows, awards) {
  const plotted = rows.some(({ bid }) => bid?.price && bid.bundle === null);
  const entries = [
    { label: "Bid", colour: "--muted", shape: "circle" },
    rows.some(({ own }) => own.length > 1) && { label: "Earlier bid", colour: "--muted", shape: "faint" },
    awards.length > 0 && rows[0]?.won && { label: "Price paid", ...DEAL },
    auction.reserve && { label: "Limit", colour: "--muted", shape: "upright" },
  ];
  return el("div", { class: "nv-range", hidden: !plotted }, legend(entries.filter(Boolean)));
}

function conditions({ auction, summary }, awards) {
  const selling = auction.direction === "selling";
  const items = Object.entries(auction.items);
  const priced = items.filter(([, price]) => price).map(([item, price]) => [item, price.text]);
  return [
    auction.reserve && [selling ? "Limit: no price below" : "Limit: no price above", auction.reserve.text],
    auction.reserve_score && ["Limit: no score below", auction.reserve_score.text],
    auction.min_step && ["Smallest step", auction.min_step],
    summary.status === "open" && auction.closes && !awards.length && ["Closes", moment(auction.closes)],
    items.length > priced.length && [
      "Items",
      join(
        items.map(([item]) => item),
        30,
      ),
    ],
    priced.length > 0 && [selling ? "Lowest price by item" : "Price elsewhere", chips(priced)],
    awards.length > 0 && auction.unawarded?.length > 0 && ["Not awarded", join(auction.unawarded, 30)],
    awards.length > 0 && auction.optimal !== null && ["Best combination", auction.optimal ? "proved" : "not proved"],
  ].filter(Boolean);
}
