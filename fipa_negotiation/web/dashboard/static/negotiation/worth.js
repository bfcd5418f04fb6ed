// What the offers were worth: against the frontier where every side is known, and otherwise to one side, by round.

import { el } from "../dom.js";
import { percent } from "../format.js";
import { offerChoices, patch } from "../redraw.js";
import { figure, roundAxis } from "./figure.js";
import { frontierChart, pairsOf, shareAxis, walkAway } from "./frontier.js";
import { CROWD, DEAL, legend, looks } from "./marks.js";
import { lastRound, section, upTo } from "./section.js";

export function worthPart() {
  let shown = null;
  const choice = el("select", { onchange: () => update(...shown) });
  const prompt = el("span");
  const chooser = el("label", { class: "row small muted nv-tools" }, prompt, choice);
  const scale = el(
    "p",
    { class: "small muted" },
    "Each party scores an offer by its own private preferences, from 0% for its worst deal to 100% for its best.",
  );
  const [above, below, chart] = [el("div"), el("div", { class: "stack tight" }), figure("nv-large")];
  const element = section("What the offers were worth", scale, chooser, above, chart.element, below);

  function update(view, round) {
    shown = [view, round];
    const { frontier } = view;
    const choices = frontier ? pairsOf(frontier) : scorers(view).map((name) => [name, name]);
    const chosen = offerChoices(choice, choices);
    const drawn = choices.length
      ? frontier
        ? frontierChart(view, round, chosen.split(" ").map(Number))
        : sideChart(view, round, chosen)
      : {};
    const { above: key, below: notes, ...plotted } = drawn;
    element.hidden = !choices.length && Boolean(view.auction);
    chooser.hidden = choices.length < 2;
    scale.hidden = above.hidden = chart.element.hidden = !choices.length;
    chart.element.classList.toggle("nv-plane", Boolean(frontier));
    patch(prompt, frontier ? "Compare" : "Worth to");
    patch(above, key);
    patch(below, notes ?? el("p", { class: "small muted" }, noFrontier(view)));
    if (choices.length) chart.show(plotted);
  }

  return { element, update, destroy: chart.destroy };
}

/** The parties to whom some offer's worth is known. */
function scorers(view) {
  const scored = new Set(view.steps.flatMap((step) => Object.keys(step.utilities)));
  return view.parties.map((party) => party.name).filter((name) => scored.has(name));
}

function noFrontier(view) {
  const lacking = "There is no frontier of best possible deals";
  if (view.auction) return `${lacking}, because bidders compete for the deal and do not share one.`;
  if (view.viewer)
    return `${lacking}, because that takes every side's private preferences, and this view has only ${view.viewer}'s side.`;
  const unknown = view.parties.some((party) => party.role !== "mediator" && party.reservation === null);
  return unknown
    ? `${lacking}, because not every party's preferences are known.`
    : `${lacking}, because it could not be worked out for these terms.`;
}

function sideChart(view, round, name) {
  const look = looks(view);
  const weighed = (moments) => upTo(moments, round).filter(({ utilities }) => Object.hasOwn(utilities, name));
  const spot = ({ round: x, utilities }, what) => ({
    x,
    y: utilities[name],
    what,
    note: `${what}, round ${x}: ${percent(utilities[name])}`,
  });
  const crowd = view.parties.length > CROWD;
  const offers = weighed(view.steps).filter((step) => step.category === "offer");
  const trails = [...Map.groupBy(offers, ({ sender }) => (crowd && sender !== name ? null : sender))].map(
    ([sender, steps]) => ({
      ...look(sender),
      label: sender === null ? "The others' offers" : `${sender}'s offers`,
      line: sender === null ? 0 : 1.75,
      points: steps.map((step) => spot(step, `${step.sender}'s offer`)),
    }),
  );
  const deals = weighed(view.deals).map((deal) => spot(deal, "Deal"));
  const { reservation } = view.parties.find((party) => party.name === name);
  const rules = reservation ? [walkAway("y", reservation, name, look)] : [];
  const told = [...deals, ...trails.map((trail) => trail.points.at(-1))].map(({ note }) => note);
  return {
    above: legend([...trails, ...(deals.length ? [{ ...DEAL, label: "Deal" }] : []), ...rules]),
    title: `Worth to ${name}`,
    summary: `${[`What each offer was worth to ${name}, by round`, ...told, `It walks away below ${percent(reservation ?? 0)}`].join(". ")}.`,
    plot: {
      x: roundAxis(lastRound(view)),
      y: shareAxis(`Worth to ${name}`),
      series: [...trails, { ...DEAL, size: 8, points: deals }],
      rules,
    },
    columns: ["Round", "Point", `Worth to ${name}`],
    rows: () =>
      [...offers.map((step) => spot(step, `${step.sender}'s offer`)), ...deals].map(({ x, what, y }) => [
        x,
        what,
        percent(y),
      ]),
  };
}
