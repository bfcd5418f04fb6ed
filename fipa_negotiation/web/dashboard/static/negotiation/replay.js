// Chooses the round that is shown. At its end it follows the run, and anywhere else it stays where it was put.

import { badge, el, fill, icon } from "../dom.js";
import { grouped, status } from "../format.js";
import { patch } from "../redraw.js";
import { lastRound, upTo } from "./section.js";

const ROUND_MS = 900;
const QUICKEST_MS = 150;
const WHOLE_MS = 20_000; // However many rounds there are, playing them all takes no longer.

/** `moved` is called whenever the reader, or playing, changes the round. */
export function replayPart(moved) {
  let view = null;
  let last = 0;
  let held = null;
  let timer = null;
  const round = () => Math.min(held ?? last, last);

  const slider = el("input", {
    type: "range",
    min: 0,
    max: 0,
    "aria-label": "Round",
    oninput: () => go(slider.valueAsNumber),
  });
  const back = control("Previous round", "chevron-left", () => go(round() - 1));
  const on = control("Next round", "chevron-right", () => go(round() + 1));
  const toggle = el("button", {
    type: "button",
    class: "button small primary nv-play",
    onclick: () => (timer ? go(round()) : play()),
  });
  const latest = el(
    "button",
    { type: "button", class: "button small quiet nv-latest", onclick: () => go(last) },
    "Latest",
  );
  const place = el("p", { class: "nv-place" });

  function go(wanted, playing = false) {
    held = wanted >= last ? null : Math.max(0, wanted);
    clearTimeout(timer);
    const pause = Math.min(ROUND_MS, Math.max(QUICKEST_MS, WHOLE_MS / last));
    const stride = Math.ceil((last * pause) / WHOLE_MS - 1e-9);
    timer = playing && held !== null ? setTimeout(() => go(round() + stride, true), pause) : null;
    draw();
    moved();
  }

  function play() {
    go(held ?? 0, true);
  }

  function draw() {
    const now = round();
    // Until it ends, "of 2" alone would read as the deadline.
    const unfinished = ["open", "deferred"].includes(view.summary.status);
    const words = now ? `Round ${grouped(now)} of ${grouped(last)}${unfinished ? " so far" : ""}` : "Before round 1";
    slider.max = last;
    slider.value = now;
    slider.style.setProperty("--filled", last ? now / last : 0);
    slider.setAttribute("aria-valuetext", words);
    // A button that became `disabled` would drop the keyboard's focus.
    for (const [button, off] of [
      [back, now === 0],
      [on, now === last],
      [latest, now === last],
      [toggle, last === 0],
    ]) {
      button.setAttribute("aria-disabled", off);
    }
    const action = timer ? "Pause" : "Play";
    if (toggle.textContent !== action) fill(toggle, icon(action.toLowerCase()), action);
    patch(place, el("span", { class: "number" }, words), standing(view, now, held === null));
  }

  return {
    element: el(
      "div",
      { class: "nv-replay", role: "group", "aria-label": "Replay" },
      el("div", { class: "nv-controls" }, toggle, back, on),
      slider,
      place,
      latest,
    ),
    round,
    update(next) {
      view = next;
      last = lastRound(view);
      draw();
    },
    destroy: () => clearTimeout(timer),
  };
}

function control(name, picture, onclick) {
  return el(
    "button",
    { type: "button", class: "button small nv-square", "aria-label": name, title: name, onclick },
    icon(picture),
  );
}

function standing(view, round, following) {
  const code = following ? view.summary.status : (upTo(view.statuses, round).at(-1)?.status ?? "open");
  if (following && code === "open") return el("span", { class: "badge info nv-live" }, "Live");
  const { label, tone, icon: picture } = status(code);
  return badge(label, tone, picture);
}
