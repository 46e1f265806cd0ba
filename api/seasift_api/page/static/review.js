// The grid of frames. Answers are sent in order in the background, and more frames are fetched ahead.
import { call, showAlert, fetchHtml, play, showError } from "./server.js";

const AHEAD = 24;
const queue = document.getElementById("queue");
const reviewer = document.getElementById("reviewer");
const dialog = document.getElementById("other");
const given = []; // the answers, for undoing
let current = null;
let sending = Promise.resolve();
let unsent = 0;
let fetching = false;
let parked = false; // on the last answered card only for want of a next one, so a further key is not for it

const cards = () => [...queue.querySelectorAll(".card")];
const unanswered = () => cards().filter((card) => !card.dataset.answer);

function choose(card) {
  current?.setAttribute("tabindex", -1);
  current?.classList.remove("current");
  current = card;
  parked = false;
  card?.setAttribute("tabindex", 0);
  card?.classList.add("current");
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function mark(card, answer, text = answer) {
  card.dataset.answer = answer;
  card.querySelector(".answer").textContent = text;
}

function showProgress() {
  const waiting = unsent > 0;
  document.getElementById("tally").textContent = `${cards().length - unanswered().length} answered${waiting ? ", saving…" : ""}`;
  const finished = document.getElementById("finished");
  if (finished) finished.hidden = fetching || waiting || unanswered().length > 0;
}

function fetchCards(limit) {
  const parameters = new URLSearchParams(location.search);
  Object.entries({ reviewer: reviewer.value.trim(), limit: Math.min(limit, 500) }).forEach((pair) => parameters.set(...pair));
  return fetchHtml("GET", `/app/parts/queue?${parameters}`);
}

async function begin() {
  given.length = 0;
  current = null;
  const say = (className, textContent) => queue.replaceChildren(Object.assign(document.createElement("p"), { className, textContent }));
  if (!reviewer.value.trim()) {
    say("empty", "Type your name above and press Enter. It is stored with each answer.");
    return reviewer.focus();
  }
  say("loading", "Choosing frames…");
  try {
    queue.replaceChildren(await fetchCards(AHEAD));
  } catch (error) {
    return showError(queue, error, begin);
  }
  choose(cards()[0]);
  queue.querySelector("[data-send]")?.focus();
  showProgress();
}

async function fetchAhead() {
  if (fetching || unanswered().length > AHEAD / 2) return;
  fetching = true;
  const answered = given.length;
  try {
    const more = await fetchCards(unanswered().length + AHEAD);
    const known = new Set(cards().map((card) => card.dataset.range));
    queue.querySelector(".cards")?.append(...[...more.querySelectorAll(".card")].filter((card) => !known.has(card.dataset.range)));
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
  });
}

function answer(verdict, otherClass) {
  if (parked) return;
  const card = current;
  const entry = { card, before: [card.dataset.answer ?? "", card.querySelector(".answer").textContent] };
  const { class: name, queue: from } = queue.dataset;
  const review = { ...JSON.parse(card.dataset.range), class: name, queue: from, answer: verdict, other_class: otherClass, reviewer: reviewer.value };
  if (card.dataset.failed) showAlert(null);
  given.push(entry);
  mark(card, verdict, otherClass ?? verdict);
  const rest = unanswered();
  choose(rest.find((each) => card.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING) ?? rest[0] ?? card);
  parked = !rest.length;
  send(async () => {
    try {
      entry.ids = (await (await call("POST", "/reviews", review)).json()).items.map((each) => each.id);
    } catch (error) {
      if (given.includes(entry)) given.splice(given.indexOf(entry), 1);
      mark(card, ...entry.before);
      card.dataset.failed = "yes";
      showAlert(new Error(`That answer was not saved. ${error.message}`));
    }
    fetchAhead();
  });
}

function undo() {
  const entry = given.pop();
  if (!entry) return;
  const after = [entry.card.dataset.answer, entry.card.querySelector(".answer").textContent];
  mark(entry.card, ...entry.before);
  choose(entry.card);
  send(async () => {
    try {
      while (entry.ids?.length) await call("DELETE", `/reviews/${entry.ids.at(-1)}`).then(() => entry.ids.pop());
    } catch (error) {
      given.push(entry);
      mark(entry.card, ...after);
      showAlert(new Error(`That answer was not undone. ${error.message}`));
    }
  });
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
    if (parked) return;
    dialog.returnValue = "";
    dialog.showModal();
    dialog.querySelector("input").select();
  },
  z: undo,
  " ": () => play(current.dataset.sound).catch(showAlert),
  s: () => play(current.dataset.slow).catch(showAlert),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(0, -1),
  arrowdown: () => move(0, 1),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTaken = event.target.closest(key === " " ? "input, select, dialog, button" : "input, select, dialog");
  if (!current || !KEYS[key] || isTaken || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  // A key that is held down must not answer frames that nobody saw.
  if (!event.repeat || key.startsWith("arrow")) KEYS[key]();
});
document.querySelectorAll("[data-key]").forEach((button) => (button.onclick = () => current && KEYS[button.dataset.key]()));
queue.addEventListener("click", ({ target }) => target.closest(".card") && choose(target.closest(".card")));
dialog.querySelector("form").onsubmit = ({ submitter }) => {
  dialog.close();
  if (submitter.value) answer("no", dialog.querySelector("input").value.trim());
};
addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());

reviewer.value = localStorage.reviewer ?? "";
reviewer.onchange = () => {
  localStorage.reviewer = reviewer.value.trim();
  sending.then(begin);
};
document.getElementById("who").onsubmit = (event) => event.preventDefault();
begin();
