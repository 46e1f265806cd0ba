// Lets the detection that is open in Presence be answered, as a grid of one frame.
import { load } from "./app.js";
import { adopt, cards, grid, reviewer, whenSent } from "./grid.js";

const clip = grid.querySelector("[data-part]");
const changed = document.querySelectorAll('[data-part$="/presence"], [data-part$="/hour"]');
let answered = null;

function settled() {
  // A clip that came while the answer was on its way may not show it.
  [...changed, ...(answered.isConnected ? [] : [clip])].forEach((part) => load(part, { quietly: true }));
}

function open() {
  adopt({ alone: true, quietly: true, marked: (card) => (answered = card), settled });
  document.getElementById("judge").hidden = !cards().length;
}

clip.addEventListener("loaded", open);
// Another reviewer has other answers. A click that leaves this field may itself be an answer, so that goes first.
let shownFor = reviewer.value.trim();
reviewer.addEventListener("change", () => {
  if (shownFor === reviewer.value.trim()) return;
  shownFor = reviewer.value.trim();
  setTimeout(() => whenSent().then(() => load(clip, { quietly: true })), 300);
});
document.getElementById("who").addEventListener("submit", () => grid.querySelector(".current")?.focus());
open();
