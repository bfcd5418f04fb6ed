// The form for one question. Each move is previewed before it is sent, so one with a problem is never sent, and one
// that looks unwise only after the person has confirmed it.

import { el, fill, notice } from "../dom.js";
import { redraw } from "../redraw.js";
import { post } from "../app/api.js";
import { confirmed, whileBusy } from "../app/controls.js";
import { loader } from "../app/loader.js";
import { problemNotice } from "../app/problems.js";
import { actName, editedAct } from "./acts.js";
import { awardEditor } from "./award.js";
import { bundlesEditor } from "./bundles.js";
import { inProse, prose } from "./prose.js";
import { reasonsEditor, wishes } from "./reasons.js";
import { termsEditor } from "./terms.js";

const EDITORS = { award: awardEditor, bundles: bundlesEditor };
const TYPING = 200;
const LEAVING = "You leave this negotiation for good, and get no deal from it.";

/** `edits` are those of a question that this one has replaced. `sent` is called once a move has gone. */
export function seatForm(question, edits, sent, signal) {
  const editor = (EDITORS[question.kind] ?? termsEditor)(question);
  const reasons = question.acts.includes("reject") ? reasonsEditor(question) : null;
  const edited = editedAct(question);
  const findings = el("div", { class: "stack tight", "aria-live": "polite" });
  // The second click of a double click could answer the next question unseen.
  const button = (act) => el("button", { type: "button", class: styleOf(act, question), onclick: ({ detail }) => detail < 2 && send(act) }, actName(act, question));
  const reset = el("button", { class: "button quiet small", type: "button", onclick: () => (startFrom(), editor.element.querySelector("input, select")?.focus()) }, "Undo my changes");
  const actions = el("div", { class: "row seat-actions" }, question.acts.map(button));
  const element = el("form", { class: "stack", novalidate: true }, context(question), editor.element, reasons?.element, findings, el("div", { class: "row spread suggestion" }, advice(question), reset), actions);
  let typing = null;

  const move = (act) => ({ act, ...editor.move(act), reasons: ["offer", "reject"].includes(act) ? reasons?.read() : null });
  const tried = (wanted) => post(["seats", question.id, "preview"], wanted).then((found) => inProse(found, question.form));
  const preview = loader({ signal, load: () => tried(move(edited)), draw: show, failed });

  function show(found) {
    const elsewhere = editor.show(found);
    redraw(findings, [elsewhere, found.warnings, found.notes, found.reasons], () => [
      elsewhere.map((problem) => problemNotice(problem)),
      found.warnings.map((warning) => notice("warn", "alert", warning)),
      found.notes.length > 0 && el("p", { class: "small" }, found.notes.join(" ")),
      found.reasons.length > 0 && el("p", { class: "small muted" }, `If you do not accept, the others are told that you want ${wishes(found.reasons, question.form)}.`),
    ]);
  }

  function failed(error) {
    redraw(findings, error.cause, () => problemNotice(error));
  }

  function changed(wait) {
    reset.hidden = !Object.keys(editor.edits()).length;
    clearTimeout(typing);
    if (edited) typing = setTimeout(preview, wait);
  }

  function startFrom(kept) {
    editor.restore(kept);
    changed(0);
  }

  async function agreed(wanted) {
    if (wanted.act === "withdraw") return confirmed("Withdraw from the negotiation?", [LEAVING], "Withdraw");
    const found = await tried(wanted);
    if (found.sendable) return !found.warnings.length || confirmed("Are you sure?", found.warnings, actName(wanted.act, question));
    show(found);
    editor.focusProblem(found);
    return false;
  }

  function send(act) {
    clearTimeout(typing);
    return whileBusy(actions, async () => {
      const wanted = move(act);
      try {
        if (!(await agreed(wanted)) || signal.aborted) return;
        await post(["seats", question.id, "answer"], wanted);
        sent();
      } catch (error) {
        failed(error);
      }
    });
  }

  element.addEventListener("input", () => changed(TYPING));
  element.addEventListener("submit", (event) => event.preventDefault());
  // Enter in a field sends what the fields make up, and never accepts the other side's offer.
  element.addEventListener("keydown", ({ key, target, repeat, isComposing }) => {
    if (key === "Enter" && !repeat && !isComposing && edited === "offer" && target.matches("input[type=text]")) send(edited);
  });
  startFrom(edits);
  return { element, edits: editor.edits };
}

function styleOf(act, question) {
  const first = question.suggestion?.move.act ?? editedAct(question) ?? question.acts[0];
  return ["button", act === "withdraw" ? "quiet danger" : act === first && "primary"];
}

function context({ offers: [offer], form, notes, kind }) {
  const table = kind === "award" ? null : offer;
  const lines = [...notes.map((note) => prose(note, form)), table?.reasons.length > 0 && `${table.by} wants ${wishes(table.reasons, form)}.`].filter(Boolean);
  return [
    lines.length > 0 && el("div", { class: "seat-notes small" }, lines.map((line) => el("p", line))),
    table?.obstacle && notice("neutral", "lock", el("strong", "You cannot accept this. "), prose(table.obstacle, form)),
  ];
}

function advice(question) {
  if (!question.suggestion) return el("span");
  const { move, rationale } = question.suggestion;
  const filled = move.act === editedAct(question) && move.act !== "reject";
  return el("p", { class: "small" }, el("strong", "Suggested: "), actName(move.act, question).toLowerCase(), filled ? ", as it was filled in for you. " : ". ", rationale && el("span", { class: "muted" }, prose(rationale, question.form)));
}
