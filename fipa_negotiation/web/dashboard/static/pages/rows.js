// The table of negotiations.

import { badge, el } from "../dom.js";
import { ago, join, moment, money, status, titleOf } from "../format.js";
import { redrawEach } from "../redraw.js";
import { routes } from "../app/routes.js";

const COLUMNS = [["Negotiation"], ["Status"], ["Kind", "wide"], ["Rounds", "number wide"], ["Value", "number"], ["Updated", "number"]];

export function negotiationTable() {
  const body = el("tbody");
  const head = el("thead", el("tr", COLUMNS.map(([name, style]) => el("th", { scope: "col", class: style }, name))));
  const element = el("table", { class: "table negotiations", "aria-label": "Negotiations" }, head, body);
  return {
    element,
    draw(rows) {
      element.hidden = !rows.length;
      const dated = rows.map((row) => ({ ...row, age: ago(row.updated) }));
      redrawEach(body, dated, (row) => `${row.source}/${row.id}`, () => el("tr"), cells);
    },
  };
}

function cells(row) {
  const { tone, icon } = status(row.status);
  return [
    el("th", { scope: "row" }, el("a", { href: routes.negotiation(row.source, row.id) }, titleOf(row)), el("span", { class: "muted" }, join(row.parties, 5))),
    el("td", el("span", { class: "row" }, badge(row.status_label, tone, icon), row.pending_reviews > 0 && row.status !== "deferred" && badge("Needs review", "warn"))),
    el("td", { class: "muted wide" }, row.protocol_label),
    el("td", { class: "number muted wide" }, row.rounds),
    el("td", { class: "number" }, row.value && money(row.value, row.currency)),
    el("td", { class: "number muted" }, el("time", { datetime: row.updated, title: moment(row.updated) }, row.age)),
  ];
}
