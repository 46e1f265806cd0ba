// The grid of frames and its keys. Answers are sent in order in the background, and more frames are fetched ahead.
import { call, showAlert, play, showError } from "./server.js";

export const grid = document.getElementById("queue");
export const reviewer = document.getElementById("reviewer");
const dialog = document.getElementById("other");
const HOLD_MS = 1000;
const given = []; // the answers, for undoing: each has its card, how that was marked before, and its reviews' ids
let source = null;
let current = null;
let sending = Promise.resolve();
let unsent = 0;
let fetching = false;
let parked = false; // on the last answered card only for want of a next one, so a further key is not for it
let heldUntil = 0; // the cursor has just come back to a failed answer, so a key on its way is not for it

export const cards = () => [...grid.querySelectorAll(".card")];
const unanswered = () => cards().filter((card) => !card.dataset.answer);
const markOf = (card) => [card.dataset.answer ?? "", card.dataset.text ?? card.dataset.answer ?? "", card.dataset.other ?? ""];
const classOf = (card) => card.dataset.class ?? grid.dataset.class;
const keyOf = (card) => classOf(card) + card.dataset.range;
export const whenSent = () => sending;

// Stores an answer, and gives the ids of its reviews.
export async function postReview(range, name, verdict, otherClass) {
  const review = { ...range, class: name, queue: grid.dataset.queue, answer: verdict, other_class: otherClass, reviewer: reviewer.value };
  return (await (await call("POST", "/reviews", review)).json()).items.map((each) => each.id);
}

function choose(card, { quietly = false } = {}) {
  current?.setAttribute("tabindex", -1);
  current?.classList.remove("current");
  current = card;
  parked = false;
  heldUntil = 0;
  card?.setAttribute("tabindex", 0);
  card?.classList.add("current");
  if (card) document.getElementById("shift")?.replaceChildren(card.dataset.shift);
  if (card?.dataset.question) document.getElementById("question")?.replaceChildren(card.dataset.question);
  if (quietly) return;
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function mark(card, answer, text = answer, other = "") {
  Object.assign(card.dataset, { answer, text, other });
  card.querySelector(".answer").textContent = text;
  delete card.dataset.failed;
  source.marked?.(card);
}

function markFailed(card, before, what, error) {
  mark(card, ...before);
  card.dataset.failed = what;
  card.querySelector(".answer").append(` ${what}`);
  showAlert(new Error(`That answer was ${what}. ${error.message}`));
  if (!card.isConnected || dialog?.open) return;
  choose(grid.querySelector("[data-failed]"));
  heldUntil = Date.now() + HOLD_MS;
}

function showProgress() {
  const waiting = unsent > 0;
  const failed = grid.querySelectorAll("[data-failed]").length;
  const tally = `${cards().length - unanswered().length} answered${failed ? `, ${failed} failed` : ""}${waiting ? ", saving…" : ""}`;
  document.getElementById("tally")?.replaceChildren(tally);
  const finished = document.getElementById("finished");
  if (finished) finished.hidden = fetching || waiting || unanswered().length > 0;
}

// `from` has fetchCards(number of unanswered cards), and may have:
//   refillAt      more cards are fetched when no more than this many are unanswered
//   marked(card)  told of every change to a card's answer
//   settled()     told when all answers have been sent
//   alone         true if there is only ever one card, whose answer each key then changes
//   quietly       true if the page should not scroll to the first card
export async function begin(from = source) {
  source = from;
  given.length = 0;
  current = null;
  say("loading", "Choosing frames…");
  try {
    grid.replaceChildren(await source.fetchCards(0));
  } catch (error) {
    return showError(grid, error, () => begin());
  }
  adopt(source);
}

// Takes charge of the cards that are in the grid already.
export function adopt(from) {
  source = from;
  const earlier = cards().flatMap((card) => JSON.parse(card.dataset.earlier ?? "[]").map(([ids, before]) => ({ card, before, ids })));
  given.splice(0, Infinity, ...earlier.sort((one, other) => one.ids[0] - other.ids[0]));
  choose(unanswered()[0] ?? cards()[0], { quietly: source.quietly });
  showProgress();
}

export function say(className, textContent) {
  current = null;
  grid.replaceChildren(Object.assign(document.createElement("p"), { className, textContent }));
}

async function fetchAhead() {
  if (fetching || !(unanswered().length <= source.refillAt)) return;
  fetching = true;
  const answered = given.length;
  try {
    const more = await source.fetchCards(unanswered().length);
    const known = new Set(cards().map(keyOf));
    grid.querySelector(".cards")?.append(...[...more.querySelectorAll(".card")].filter((card) => !known.has(keyOf(card))));
    if (parked && unanswered().length) choose(unanswered()[0]);
  } catch (error) {
    showAlert(error);
  }
  fetching = false;
  showProgress();
  if (given.length !== answered) sending.then(fetchAhead);
}

function send(work) {
  unsent += 1;
  showProgress();
  sending = sending.then(work).then(() => {
    unsent -= 1;
    showProgress();
    if (!unsent) source.settled?.();
  });
}

// Nobody can say what a frame holds before they have seen it.
function mayAnswer() {
  if (parked || Date.now() < heldUntil) return false;
  const pictures = [...current.querySelectorAll(".band img")];
  if (!pictures.length || pictures.some((picture) => !picture.naturalWidth)) {
    showAlert(new Error("This frame’s picture has not loaded, so it was not answered."));
    return false;
  }
  if (classOf(current) && !reviewer.value.trim()) {
    showAlert(new Error("Type your name first. It is stored with each answer."));
    reviewer.focus();
    return false;
  }
  return true;
}

function answer(verdict, otherClass) {
  if (!mayAnswer()) return;
  const card = current;
  const entry = { card, before: markOf(card), ids: [] };
  if (!grid.querySelector("[data-failed]:not(.current)")) showAlert(null);
  given.push(entry);
  mark(card, verdict, otherClass ?? verdict, otherClass);
  const rest = unanswered();
  const isLater = (each) => card.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  choose(rest.find(isLater) ?? rest[0] ?? card);
  parked = !rest.length && !source.alone && (source.refillAt !== undefined || !entry.before[0]);
  if (!classOf(card)) return showProgress(); // the sound has no name yet, so `source` keeps the answer
  send(async () => {
    try {
      const [range, named] = [JSON.parse(card.dataset.range), entry.before[2]];
      entry.ids.push(...(await postReview(range, classOf(card), verdict, otherClass)));
      // Outside a queue, only a yes or another name withdraws a name by itself. Here the card showed it, so this answer replaces it.
      if (named && !grid.dataset.queue && verdict !== "yes" && !otherClass) entry.ids.push(...(await postReview(range, named, "unsure")));
    } catch (error) {
      if (given.includes(entry)) given.splice(given.indexOf(entry), 1);
      markFailed(card, entry.before, "not saved", error);
    }
    fetchAhead();
  });
}

function undo(entry) {
  if (!entry) return;
  const after = markOf(entry.card);
  given.splice(given.indexOf(entry), 1);
  mark(entry.card, ...entry.before);
  choose(entry.card);
  send(async () => {
    try {
      while (entry.ids.length) await call("DELETE", `/reviews/${entry.ids.at(-1)}`).then(() => entry.ids.pop());
    } catch (error) {
      given.push(entry);
      markFailed(entry.card, after, "not undone", error);
    }
  });
}

function clear() {
  given.filter((entry) => entry.card === current).reverse().forEach(undo);
  if (!classOf(current)) mark(current, "");
  showProgress();
}

function move(steps, rows = 0) {
  const all = cards();
  const across = all.filter((card) => card.offsetTop === all[0].offsetTop).length;
  choose(all[all.indexOf(current) + steps + rows * across] ?? current);
}

const KEYS = {
  y: () => answer("yes"),
  n: () => answer("no"),
  u: () => answer("unsure"),
  o: () => {
    if (!mayAnswer()) return;
    dialog.returnValue = "";
    dialog.showModal();
    dialog.querySelector("input").select();
  },
  z: () => undo(given.at(-1)),
  x: clear,
  " ": () => play(current.dataset.sound).catch(showAlert),
  s: () => play(current.dataset.shifted).catch(showAlert),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(0, -1),
  arrowdown: () => move(0, 1),
};
// A key works only where the page shows its button.
const buttons = [...document.querySelectorAll("[data-key]")];
const isOffered = (key) => (key.startsWith("arrow") ? key in KEYS && !source.alone : buttons.some((button) => button.dataset.key === key));

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTaken = event.target.closest(key === " " ? "input, select, dialog, button, summary" : "input, select, dialog");
  if (!current?.isConnected || !isOffered(key) || isTaken || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  // A key that is held down must not answer frames that nobody saw.
  if (!event.repeat || key.startsWith("arrow")) KEYS[key]();
});
buttons.forEach((button) => (button.onclick = () => current?.isConnected && KEYS[button.dataset.key]()));
grid.addEventListener("click", ({ target }) => target.closest(".card") && choose(target.closest(".card")));
dialog?.querySelector("form").addEventListener("submit", ({ submitter }) => {
  dialog.close();
  if (submitter.value) answer("no", dialog.querySelector("input").value.trim());
});
addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());

if (reviewer) {
  reviewer.value = localStorage.reviewer ?? "";
  reviewer.addEventListener("change", () => (localStorage.reviewer = reviewer.value.trim()));
  document.getElementById("who").onsubmit = (event) => event.preventDefault();
}
