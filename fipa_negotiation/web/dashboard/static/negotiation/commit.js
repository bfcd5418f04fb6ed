// Each attempt to make an agreement binding, as far as it had come by the round that is shown.

import { badge, el, icon } from "../dom.js";
import { join } from "../format.js";
import { patch } from "../redraw.js";
import { nothingYet, reached, section, upTo } from "./section.js";

const STATES = {
  done: ["good", "check", "Done"],
  failed: ["bad", "cross", "Failed"],
  waiting: ["warn", "clock", "Waiting"],
  idle: ["neutral", "minus", "Not reached"],
};

export function commitPart() {
  const body = el("div", { class: "stack" });
  const rule = el(
    "p",
    { class: "small muted" },
    "An agreement binds only once every party has confirmed it. If one does not, it binds nobody.",
  );
  return {
    element: section("Making it binding", rule, body),
    update(view, round) {
      const attempts = upTo(view.attempts, round);
      const over = view.statuses.some((change) => change.round <= round && change.status === "no-deal");
      const unsigned = upTo(view.deals, round).length > 0 && "This deal was struck without the step of confirming it.";
      const none = unsigned || (over ? "No agreement came this far." : "Nothing to confirm yet.");
      patch(body, attempts.length ? attempts.map((attempt) => attemptItem(attempt, round)) : nothingYet(none));
    },
  };
}

function attemptItem(attempt, round) {
  const decision = reached(attempt.decision, round) ? attempt.decision : null;
  const verdict = !decision
    ? badge("Not decided", "warn", "clock")
    : decision.commit
      ? badge("Binding", "good", "check")
      : badge("Called off", "neutral", "ban");
  const byHand = ({ party, commit }) =>
    el("p", { class: "small" }, `${party} settled its own side by hand, as ${commit ? "final" : "called off"}.`);
  return el(
    "div",
    { class: "nv-attempt", role: "group", "aria-label": `Attempt ${attempt.number}` },
    el(
      "div",
      { class: "row" },
      el("h3", `Attempt ${attempt.number}`),
      el("span", { class: "small muted" }, ` in round ${attempt.round} `),
      verdict,
    ),
    el(
      "ol",
      { class: "nv-stages" },
      asked(attempt),
      confirmed(attempt, round, decision),
      decided(attempt, decision),
      booked(attempt, round, decision),
    ),
    upTo(attempt.overrides, round).map(byHand),
  );
}

function stage(state, title, ...lines) {
  const [tone, picture, said] = STATES[state];
  return el(
    "li",
    { class: tone },
    el("span", { class: "nv-disc", role: "img", "aria-label": said }, icon(picture)),
    el(
      "div",
      el("strong", title),
      lines.filter(Boolean).map((line) => el("p", line)),
    ),
  );
}

function asked({ coordinator, voters }) {
  return stage(
    "done",
    "Asked",
    `${coordinator} asked ${join(voters.filter((voter) => voter !== coordinator))} to confirm.`,
  );
}

function confirmed(attempt, round, decision) {
  const votes = upTo(attempt.votes, round);
  const yes = votes.filter((vote) => vote.yes).map((vote) => vote.party);
  const noes = votes
    .filter((vote) => !vote.yes)
    .map(({ party, reason }) => `${party} said no${reason ? `, because ${reason}` : ""}.`);
  const silent = attempt.voters.filter((voter) => !votes.some((vote) => vote.party === voter));
  const state = noes.length || decision?.commit === false ? "failed" : silent.length && !decision ? "waiting" : "done";
  const title = `Confirmed by ${yes.length} of ${Math.max(attempt.voters.length, votes.length)}`;
  const everyone = !noes.length && !silent.length;
  return stage(
    everyone ? "done" : state,
    title,
    yes.length > 0 && `${join(yes)} said yes.`,
    ...noes,
    silent.length > 0 && `No answer from ${join(silent)} is on this record.`,
  );
}

function decided({ coordinator }, decision) {
  if (!decision) return stage("idle", "Decision", `${coordinator} decides once all have answered.`);
  return decision.commit
    ? stage("done", "Made final", `${decision.party} declared it final.`)
    : stage("failed", "Called off", `${decision.party} called it off.`);
}

function booked(attempt, round, decision) {
  const acks = upTo(attempt.acks, round).map((ack) => ack.party);
  const title = decision?.commit === false ? "Released" : "Booked";
  if (!decision) return stage("idle", title);
  const silent = attempt.voters.filter((voter) => voter !== attempt.coordinator && !acks.includes(voter));
  const state = !silent.length ? "done" : decision.commit ? "waiting" : "idle";
  const done = decision.commit ? "booked the deal" : "let it go";
  return stage(
    state,
    title,
    acks.length > 0 && `${join(acks)} ${done}.`,
    silent.length > 0 && `No word from ${join(silent)} is on this record.`,
  );
}
