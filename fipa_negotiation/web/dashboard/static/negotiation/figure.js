// A chart with its text alternative, and the same figures as a table for whoever asks.

import { el } from "../dom.js";
import { grouped } from "../format.js";
import { patch } from "../redraw.js";
import { plotOn } from "./plot.js";

/** `show` takes {title, aside, summary, plot, columns, rows}, where `rows()` is called only while the table is open. */
export function figure(kind) {
  let shown = null;
  let stamp = null;
  const caption = el("figcaption");
  const canvas = el("canvas", { role: "img" });
  const table = el("table", { class: "table" });
  const scroller = el("div", { class: "nv-scroller", tabindex: 0, role: "group" }, table);
  const summary = el("summary");
  const details = el("details", { class: "nv-more nv-as-table", ontoggle: tabulate }, summary, scroller);
  const plot = plotOn(canvas);

  function tabulate() {
    if (!details.open || !shown) return patch(table);
    const head = el(
      "tr",
      shown.columns.map((column) => el("th", { scope: "col" }, column)),
    );
    patch(
      table,
      el("thead", head),
      el(
        "tbody",
        shown.rows().map((row) =>
          el(
            "tr",
            row.map((cell) => el("td", String(cell))),
          ),
        ),
      ),
    );
  }

  return {
    element: el("figure", { class: ["nv-figure", kind] }, caption, el("div", { class: "nv-canvas" }, canvas), details),
    show(next) {
      shown = next;
      if (stamp === (stamp = JSON.stringify(next))) return;
      patch(caption, el("h3", next.title), next.aside && el("span", next.aside));
      patch(summary, "Table", el("span", { class: "visually-hidden" }, `: ${next.title}`));
      canvas.setAttribute("aria-label", next.summary);
      for (const named of [table, scroller]) named.setAttribute("aria-label", next.title);
      plot.show(next.plot);
      tabulate();
    },
    destroy: plot.destroy,
  };
}

/** It spans the whole negotiation, so that a chart holds still during a replay. */
export function roundAxis(last) {
  const margin = last < 6 ? 0.4 : 0;
  return {
    min: 1 - margin,
    max: Math.max(1, last) + margin,
    whole: true,
    grid: false,
    title: "Round",
    text: grouped,
    ticks: roundTicks(Math.max(1, last)),
  };
}

function roundTicks(last) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(last / 5)));
  const stride = [1, 2, 5, 10].map((factor) => factor * power).find((one) => last / one <= 6);
  const ticks = Array.from({ length: Math.floor(last / stride) }, (_, index) => (index + 1) * stride);
  return stride > 2 ? [1, ...ticks] : ticks;
}
