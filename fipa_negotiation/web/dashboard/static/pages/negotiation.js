// One negotiation: whose side is seen, what waits for a person, their seat, and the view itself.

import "../vendor/chart.umd.min.js";
import { el, fill, icon, loadingState, notice } from "../dom.js";
import { titleOf } from "../format.js";
import { redraw } from "../redraw.js";
import { get, post } from "../app/api.js";
import { announce, backLink, confirmed, downloadButton, whileBusy } from "../app/controls.js";
import { loadedInto } from "../app/loader.js";
import { problemNotice, toast } from "../app/problems.js";
import { note, routes } from "../app/routes.js";
import { setTitle } from "../app/shell.js";
import { refreshWaiting, waitingIn, watchWaiting } from "../app/waiting.js";
import { negotiationView } from "../negotiation/view.js";
import { seatPanel } from "../seat/panel.js";
import { drawDecisions, seatDecision } from "./decisions.js";
import { certificateButtons, followNegotiation } from "./follow.js";

export function negotiationPage(root, { parts: [source, id], query, server, signal }) {
  const [sides, files, stop, notices, drawing] = [el("div"), el("div", { class: "row" }), el("div"), el("div"), el("div")];
  const banners = el("ul", { class: "bare decisions" });
  const seat = seatPanel(server, signal);
  const waits = [notices, banners, seat.element];
  const content = el("div", { class: "stack" }, waits, drawing);
  let party = server.command === "agent" ? "" : query.party;
  let view = null;
  let drawn = null;
  let choosable = null;

  const { element, refresh } = loadedInto(content, { signal, load, draw });

  async function load() {
    // A single agent has one side to show, and only the list of sources tells it from one side of a run.
    if (party && choosable === null) choosable = (await get("sources")).sources.some((one) => one.id === source && one.kind === "run");
    return get(["negotiations", source, id], { party }).catch(async (error) => {
      // A person's party has no side to show until the initiator has called it.
      if (error.code === "unknown-negotiation") await refreshWaiting();
      if (error.code === "unknown-negotiation" && waitingIn(source, id).run?.state === "playing") return null;
      throw error;
    });
  }

  function draw(next) {
    if (!view) fill(drawing, !next && loadingState("Waiting for your party to be called…"));
    if (!next) return;
    if (view && view.summary.status !== next.summary.status) announce(`${next.summary.status_label}. ${next.account[0]?.text ?? ""}`);
    view = next;
    choosable ||= view.viewer === null || view.people.length > 0;
    setTitle(titleOf(view.summary));
    if (!drawn) {
      drawn = negotiationView(drawing);
      drawing.querySelector(".nv-title")?.after(...waits);
    }
    drawn.update(view);
    const names = view.people.length ? view.people : ["", ...view.parties.map(({ name }) => name)];
    redraw(sides, choosable && [...new Set([...names, view.viewer ?? ""])], (all) => all && sideChooser(all, view.viewer, chooseSide));
    redraw(files, [view.viewer, view.deals.map(({ hash }) => hash)], () => [
      downloadButton("Offers (CSV)", () => [["negotiations", source, id, "offers.csv"], { party: view.viewer }]),
      certificateButtons(view),
    ]);
    drawWaiting();
  }

  function drawWaiting() {
    if (!view) return;
    const { seats, reviews, run } = waitingIn(source, id);
    const own = seats.find((one) => !choosable || one.party === view.viewer);
    const playing = run?.state === "playing";
    seat.show(own, playing && view.people.length > 0 && view.summary.status === "open");
    drawDecisions(banners, [...seats.filter((one) => one !== own).map((one) => seatDecision(one)), ...reviewBanners(view, reviews)]);
    redraw(stop, playing && run.id, (name) => name && stopButton(name));
    redraw(notices, [run?.error, run?.state === "stopped"], ([error, stopped]) => (error ? problemNotice(error, "The run failed.") : stopped && notice("neutral", "stop", "This run was stopped. Its record stays.")));
  }

  function chooseSide(name) {
    party = name;
    note(routes.negotiation(source, id, party));
    refresh();
  }

  fill(root, el("div", { class: "row spread" }, backLink(routes.list(), "Negotiations"), el("div", { class: "row toolbar" }, sides, files, stop)), element);
  followNegotiation(source, () => id, refresh, signal);
  watchWaiting(drawWaiting, signal);
  signal.addEventListener("abort", () => drawn?.destroy());
  return refresh();
}

function sideChooser(names, chosen, choose) {
  if (names.length === 1) return el("span", { class: "muted small side" }, icon("lock"), `You see only the side of ${chosen} until the end`);
  const options = names.map((name) => el("option", { value: name }, name ? `${name} alone` : "Every side"));
  return el("label", { class: "side small" }, el("span", { class: "muted" }, "Seen from"), el("select", { value: chosen ?? "", onchange: ({ target }) => choose(target.value) }, options));
}

/** The desk also knows of items that this side may not see, and for which the run waits all the same. */
function reviewBanners({ summary, reviews, people, viewer }, atDesk) {
  const own = reviews.filter(({ status }) => status === "pending");
  const others = atDesk.filter((item) => !reviews.some(({ id }) => id === item.id));
  return [...own, ...others].map((item) => ({
    picture: "inbox",
    title: `The reviewer of ${item.party} must decide`,
    text: item.text ?? item.summary,
    action: "Review",
    href: routes.review(summary.source, item.id, people.length > 1 && viewer),
  }));
}

function stopButton(run) {
  const button = el("button", { class: "button danger" }, icon("stop"), "Stop the run");
  button.addEventListener("click", async () => {
    if (await confirmed("Stop this run?", ["Its parties withdraw, unless they have already voted or wait for a review. Its record stays."], "Stop the run")) {
      whileBusy(button, () => post(["runs", run, "stop"]).catch(toast));
    }
  });
  return button;
}
