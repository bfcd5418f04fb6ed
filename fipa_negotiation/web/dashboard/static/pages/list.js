// The first page: what needs a decision, and then every negotiation.

import { el, emptyState, fill, icon, notice } from "../dom.js";
import { grouped, several, status, statuses } from "../format.js";
import { redraw } from "../redraw.js";
import { get } from "../app/api.js";
import { announce, downloadButton, heading } from "../app/controls.js";
import { listen } from "../app/events.js";
import { loadedInto, loader } from "../app/loader.js";
import { pager } from "../app/pager.js";
import { note, routes } from "../app/routes.js";
import { setTitle } from "../app/shell.js";
import { decisionsSection } from "./decisions.js";
import { negotiationTable } from "./rows.js";

const PAGE = 25;
const AGEING = 60_000;

export function listPage(root, { query, server, signal }) {
  const filter = { search: (query.search ?? "").slice(0, 200), status: statuses.includes(query.status) ? query.status : "" };
  const pages = pager(query, () => asked({ step: true }).then(() => card.scrollIntoView()));
  const search = el("input", { type: "search", value: filter.search, maxlength: 200, placeholder: "Party, item or reference", "aria-label": "Search negotiations" });
  const chips = statusChips((code) => narrow({ status: code }, { step: true }));
  const table = negotiationTable();
  const empty = el("div");
  const tools = el("div", { class: "list-tools" }, el("div", { class: "search", role: "search" }, icon("search"), search), chips.element);
  const card = el("section", { class: "card flush", "aria-label": "All negotiations" }, tools, table.element, empty, pages.element);
  const csv = downloadButton("CSV", () => ["negotiations.csv", filter]);
  const startButton = () => server.can_start && el("a", { class: "button primary", href: routes.start() }, icon("plus"), "Start a scenario");
  const start = el("div", { hidden: true }, startButton());
  let total = 0;
  csv.hidden = true;

  const { element, refresh } = loadedInto(card, { signal, draw, load: () => get("negotiations", { ...filter, after: pages.cursor(), limit: PAGE }) });

  function draw({ rows, next, counts, ...listing }) {
    const narrowed = Boolean(filter.search || filter.status || pages.passed());
    const first = pages.passed() * PAGE;
    total = listing.total;
    chips.draw(counts, filter.status);
    table.draw(rows);
    pages.show(next, `${grouped(first + 1)}–${grouped(first + rows.length)} of ${grouped(total)}`);
    pages.element.hidden = csv.hidden = !rows.length;
    tools.hidden = start.hidden = !rows.length && !narrowed;
    redraw(empty, [rows.length > 0, narrowed], ([any]) => !any && (narrowed ? nothingFound(clear) : nothingYet(startButton())));
  }

  function asked(how) {
    note(routes.list({ ...filter, after: pages.trail() }), how);
    return refresh();
  }

  function narrow(change, how) {
    Object.assign(filter, change);
    pages.rewind();
    asked(how).then(() => announce(`${several(total, "negotiation")} found.`));
  }

  function clear() {
    search.value = "";
    search.focus();
    narrow({ search: "", status: "" }, { step: true });
  }

  search.addEventListener("input", () => narrow({ search: search.value.trim() }));
  listen(["negotiation", "run"], refresh, signal);
  const ageing = setInterval(refresh, AGEING);
  signal.addEventListener("abort", () => clearInterval(ageing));
  setTitle("Negotiations");
  fill(root, heading("Negotiations", "Who offered what, why, and how it ended.", csv, start), decisionsSection(signal), brokenSources(signal), element);
  return refresh();
}

function statusChips(choose) {
  const chips = ["", ...statuses].map((code) => {
    const count = el("span", { class: "number" });
    return { code, count, button: el("button", { class: "chip", onclick: () => choose(code) }, code ? status(code).label : "All", " ", count) };
  });
  return {
    element: el("div", { class: "chips", role: "group", "aria-label": "Status" }, chips.map((chip) => chip.button)),
    draw(counts, chosen) {
      for (const { code, count, button } of chips) {
        const number = code ? (counts[code] ?? 0) : Object.values(counts).reduce((sum, one) => sum + one, 0);
        count.textContent = grouped(number);
        button.ariaPressed = String(code === chosen);
        button.hidden = Boolean(code) && !number && code !== chosen && button !== document.activeElement;
      }
    },
  };
}

function nothingFound(clear) {
  return emptyState("search", "Nothing matches", "Try fewer words, or another status.", el("button", { class: "button", onclick: clear }, "Show all negotiations"));
}

function nothingYet(start) {
  const text = start ? "Start one of the bundled scenarios to watch agents bargain, or take a seat yourself." : "They appear here as soon as the agent opens or joins one.";
  return emptyState("exchange", "No negotiations yet", text, start);
}

function brokenSources(signal) {
  const element = el("div");
  const told = (broken) =>
    broken.length > 0 &&
    notice(
      "bad",
      "alert",
      el("details", { open: broken.length === 1 }, el("summary", el("strong", `${several(broken.length, "source")} cannot be read, so this list may be incomplete`)), broken.map(({ name, problem }) => el("p", { class: "small source" }, el("strong", name), ": ", problem))),
    );
  // The list itself tells if the server fails.
  const refresh = loader({ signal, load: () => get("sources"), draw: ({ sources }) => redraw(element, sources.filter((one) => one.problem), told), failed() {} });
  listen([], refresh, signal);
  const checking = setInterval(refresh, AGEING);
  signal.addEventListener("abort", () => clearInterval(checking));
  refresh();
  return element;
}
