// Fills the grid from a queue, or with earlier answers.
import { load } from "./app.js";
import { begin, grid, reviewer, say, whenSent } from "./grid.js";
import { fetchHtml } from "./server.js";

const AHEAD = 24;
const PAUSE_MS = 400; // the count is asked for in a pause between answers
const isQueue = Boolean(grid.dataset.queue);
let pause = null;

function fetchCards(unanswered) {
  const parameters = new URLSearchParams(location.search);
  parameters.set("reviewer", reviewer?.value.trim() ?? "");
  parameters.set("limit", Math.min(unanswered + AHEAD, 500));
  return fetchHtml("GET", `/app/parts/${isQueue ? "queue" : "answers"}?${parameters}`);
}

function settled() {
  clearTimeout(pause);
  pause = setTimeout(() => load(document.getElementById("reviewed"), { quietly: true }), PAUSE_MS);
}

async function open() {
  if (reviewer && !reviewer.value.trim()) {
    say("empty", "Type your name above and press Enter. It is stored with each answer.");
    return reviewer.focus();
  }
  await begin({ fetchCards, settled, refillAt: isQueue ? AHEAD / 2 : undefined });
  grid.querySelector("[data-send]")?.focus();
}

reviewer?.addEventListener("change", () => whenSent().then(open));
open();
