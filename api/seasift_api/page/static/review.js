// Fills the grid from a queue.
import { begin, grid, reviewer, say, whenSent } from "./grid.js";
import { fetchHtml } from "./server.js";

const AHEAD = 24;

function fetchCards(unanswered) {
  const parameters = new URLSearchParams(location.search);
  parameters.set("reviewer", reviewer.value.trim());
  parameters.set("limit", Math.min(unanswered + AHEAD, 500));
  return fetchHtml("GET", `/app/parts/queue?${parameters}`);
}

async function open() {
  if (!reviewer.value.trim()) {
    say("empty", "Type your name above and press Enter. It is stored with each answer.");
    return reviewer.focus();
  }
  await begin({ fetchCards, refillAt: AHEAD / 2 });
  grid.querySelector("[data-send]")?.focus();
}

reviewer.addEventListener("change", () => whenSent().then(open));
open();
