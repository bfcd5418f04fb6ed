// Whether the journals behind the view are as they were written.

import { el, notice } from "../dom.js";
import { grouped, sentence } from "../format.js";
import { patch } from "../redraw.js";
import { section } from "./section.js";

export function recordPart() {
  const body = el("div", { class: "stack tight" });
  return {
    element: section("The record", body),
    update(view) {
      patch(
        body,
        verdict(view.integrity),
        el(
          "p",
          { class: "small muted" },
          signatures(view.steps),
          " For a full check, run ",
          el("code", "fipa-negotiation audit verify"),
          ".",
        ),
      );
    },
  };
}

function verdict({ intact, entries, flaws }) {
  const checked = `${grouped(entries)} journal ${entries === 1 ? "entry was" : "entries were"} checked`;
  if (intact)
    return notice("good", "shield", el("strong", "The record verifies. "), `${checked}, and none has been changed.`);
  const flaw = ({ party, entry, text }) =>
    el("li", `${party}'s journal${entry === null ? "" : `, entry ${entry}`}: ${sentence(text)}`);
  return notice(
    "bad",
    "alert",
    el("strong", "The record does not verify. "),
    `${checked}.`,
    el("ul", { class: "nv-points" }, flaws.map(flaw)),
  );
}

function signatures(steps) {
  const messages = steps.filter((step) => step.signature);
  const verified = messages.filter((step) => step.signature === "verified").length;
  if (!messages.length) return "No message has been sent.";
  return verified === messages.length
    ? "Every message has a verified signature."
    : `${grouped(verified)} of ${grouped(messages.length)} messages have a verified signature.`;
}
