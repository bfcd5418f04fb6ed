// The bar above every page: navigation, the count of what waits, the state of the stream, and the theme.

import { el, fill, icon } from "../dom.js";
import { several } from "../format.js";
import { redraw } from "../redraw.js";
import { announce } from "./controls.js";
import { lasting } from "./memory.js";
import { routes } from "./routes.js";
import { waiting, watchWaiting } from "./waiting.js";

const CONNECTION = { connecting: ["neutral", "Connecting…"], live: ["good", "Live"], reconnecting: ["warn", "Reconnecting…"] };

const navigation = document.getElementById("navigation");
const connection = el("span", { class: "connection", role: "status", hidden: true });
const counts = { negotiations: el("span"), reviews: el("span") };
const links = {
  negotiations: el("a", { href: routes.list() }, "Negotiations", counts.negotiations),
  reviews: el("a", { href: routes.reviews() }, "Review desk", counts.reviews),
  start: el("a", { href: routes.start() }, "Scenarios"),
};
let title = "Negotiations";
let decisions = 0;

export function buildShell() {
  fill(document.getElementById("tools"), connection, themeToggle());
  document.getElementById("skip").addEventListener("click", (event) => {
    event.preventDefault(); // The fragment is the route.
    document.getElementById("main").focus();
  });
}

export function openShell(server, signal) {
  fill(navigation, links.negotiations, links.reviews, server.can_start && links.start);
  showConnection("connecting");
  connection.hidden = false;
  watchWaiting(showCounts, signal);
}

export function closeShell() {
  fill(navigation);
  connection.hidden = true;
  decisions = 0;
}

export function showConnection(state) {
  const [tone, text] = CONNECTION[state];
  redraw(connection, state, () => el("span", { class: tone }, text));
}

export function markPlace(section) {
  const current = Object.hasOwn(links, section) ? links[section] : links.negotiations;
  for (const link of Object.values(links)) link.ariaCurrent = link === current ? "page" : null;
}

export function setTitle(text) {
  title = text;
  document.title = `${decisions ? `(${decisions}) ` : ""}${title} · fipa-negotiation`;
}

function showCounts() {
  const count = (words) => (number) => number > 0 && el("span", { class: "badge warn" }, number, el("span", { class: "visually-hidden" }, words));
  redraw(counts.negotiations, waiting.seats.length, count(" waiting for your move"));
  redraw(counts.reviews, waiting.pending, count(" waiting for a decision"));
  const now = waiting.seats.length + waiting.pending;
  if (now > decisions) announce(`${several(now, "decision")} waiting.`);
  decisions = now;
  setTitle(title);
}

function themeToggle() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const other = () => ((root.dataset.theme ? root.dataset.theme === "dark" : system.matches) ? "light" : "dark");
  const button = el("button", { class: "button quiet small" });
  const show = () => {
    button.title = button.ariaLabel = `Switch to the ${other()} theme`;
    fill(button, icon(other() === "dark" ? "moon" : "sun"));
  };
  button.addEventListener("click", () => {
    // To choose the system's own theme is to follow the system again.
    const chosen = (other() === "dark") === system.matches ? null : other();
    if (chosen) root.dataset.theme = chosen;
    else delete root.dataset.theme;
    lasting.set("theme", chosen);
    show();
  });
  system.addEventListener("change", show);
  show();
  return button;
}
