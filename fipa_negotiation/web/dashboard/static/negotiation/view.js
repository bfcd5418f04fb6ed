// All that is shown of one negotiation. It is a function of the view's JSON and of the replay's round, and fetches nothing.
// The page loads base.css, view.css and vendor/chart.umd.min.js, and puts the container in the document first.

import { el } from "../dom.js";
import { arrange } from "../redraw.js";
import { auctionPart } from "./auction.js";
import { commitPart } from "./commit.js";
import { headerPart } from "./header.js";
import { recordPart } from "./record.js";
import { replayPart } from "./replay.js";
import { lastRound, section } from "./section.js";
import { chartedTerms, termsPart } from "./terms.js";
import { threadView } from "./thread.js";
import { worthPart } from "./worth.js";

export function negotiationView(container) {
  let view = null;
  const [header, replay, record] = [headerPart(), replayPart(cut), recordPart()];
  const [auction, worth, terms, commit] = [auctionPart(), worthPart(), termsPart(), commitPart()];
  const talk = section("Thread");
  const thread = threadView(talk);
  talk.classList.add("nv-talk");
  const charts = el("div", { class: "stack nv-charts" });
  const columns = el("div", { class: "nv-columns" }, talk, charts);
  const replayed = el("div", { class: "stack" }, replay.element, columns);
  const root = container.appendChild(
    el("div", { class: "nv stack", hidden: true }, header.element, replayed, record.element),
  );

  /** The bids, or else the worth, stand beside the thread. So do the terms while they are few. */
  function layOut() {
    const [main, minor] = view.auction ? [auction, worth] : [worth, auction];
    const few = !view.frontier && chartedTerms(view).length < 2;
    arrange(charts, few ? [main.element, terms.element] : [main.element]);
    arrange(replayed, [replay.element, columns, ...(few ? [] : [terms.element]), minor.element, commit.element]);
  }

  function cut() {
    const round = replay.round();
    thread.update(view, round < lastRound(view) ? round : Infinity);
    for (const part of [auction, worth, terms, commit]) part.update(view, round);
  }

  return {
    update(next) {
      view = next;
      root.hidden = false;
      layOut();
      for (const part of [header, replay, record]) part.update(view);
      cut();
    },
    destroy() {
      for (const part of [replay, thread, worth, terms]) part.destroy();
      root.remove();
    },
  };
}
