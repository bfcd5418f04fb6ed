// Keeps something on the page as the server has it. One request is out at a time, so an old answer never draws over a
// new one, and a burst of events costs one request more.

import { el, loadingState } from "../dom.js";
import { redraw } from "../redraw.js";
import { errorState, problemNotice } from "./problems.js";

const REST = 120;

/** Returns `refresh`, whose promise is kept once an answer to a later request has been drawn. */
export function loader({ load, draw, failed, signal }) {
  let last = Promise.resolve();
  let next = null;
  async function run() {
    next = null;
    if (signal.aborted) return;
    try {
      const data = await load();
      if (!signal.aborted) draw(data);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  }
  return () => {
    if (next) return next;
    next = last.then(run);
    last = next.then(() => new Promise((resolve) => setTimeout(resolve, REST)));
    return next;
  };
}

/** A loader with its own loading and error states. Once `content` has been shown, a failure leaves it there. */
export function loadedInto(content, { load, draw, signal }) {
  const state = el("div", loadingState());
  content.hidden = true;
  const refresh = loader({
    load,
    signal,
    draw(data) {
      if (state.contains(document.activeElement)) state.closest("[tabindex]").focus({ preventScroll: true });
      state.hidden = true;
      content.hidden = false;
      draw(data);
    },
    failed(error) {
      state.hidden = false;
      redraw(state, [content.hidden, error.cause ?? error.message], ([empty]) => (empty ? el("div", { class: "card" }, errorState(error, refresh)) : problemNotice(error, "This may be out of date.")));
    },
  });
  return { element: el("div", { class: "stack" }, state, content), refresh };
}
