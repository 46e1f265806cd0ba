// Fills the grid from a search, or from the rounds of teaching a class. All that the view shows is in its address.
import { reloadParts } from "./app.js";
import { begin, cards, grid, postReview, reviewer, whenSent } from "./grid.js";
import { call, fetchHtml, showAlert, showError, whileBusy } from "./server.js";

const ROUND = 12;
const PAUSE_MS = 1000; // a refit reads all of the site's codes, so within a round it waits for a pause in the answers
const VERDICTS = ["yes", "no", "unsure"];
const PLACE = ["recording", "channel", "first_sample", "n_samples"];
const { site, class: name, show } = grid.dataset;
const applying = document.getElementById("apply");
const minRate = document.getElementById("min-rate");

function address(edit) {
  const parameters = new URLSearchParams(location.search);
  edit?.(parameters);
  return `?${new URLSearchParams([...parameters].filter(([, value]) => value !== ""))}`;
}
const go = (edit) => whenSent().then(() => location.assign(address(edit)));
const keep = (edit) => history.replaceState(null, "", address(edit));

function fetchPart(part, given) {
  const edit = (parameters) => Object.entries({ reviewer: reviewer?.value.trim() ?? "", ...given }).forEach((pair) => parameters.set(...pair));
  return fetchHtml("GET", `/app/parts/search/${part}${address(edit)}`);
}

// Examples

function addExample(parameters, side, example) {
  ["like", "unlike"].forEach((each) => parameters.delete(each, example));
  parameters.append(side, example);
}

document.addEventListener("click", ({ target }) => {
  const { add, remove, set } = target.closest("button")?.dataset ?? {};
  if (!(add || remove || set)) return;
  go((parameters) => {
    for (const pair of new URLSearchParams(add)) addExample(parameters, ...pair);
    for (const pair of new URLSearchParams(remove)) parameters.delete(...pair);
    for (const pair of new URLSearchParams(set)) parameters.set(...pair);
  });
});

function onSubmit(id, work) {
  document.getElementById(id)?.addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    whileBusy(event.target.querySelector("button"), () => work(new FormData(event.target)));
  });
}

onSubmit("narrowing", (fields) => go((parameters) => fields.forEach((value, key) => parameters.set(key, value))));

onSubmit("upload", async (fields) => {
  const query = new URLSearchParams({ site, offset_s: fields.get("offset_s"), limit: 1 });
  if (new URLSearchParams(location.search).get("scope") === "all") query.delete("site");
  const clip = fields.get("clip");
  if (clip.size > Number(fields.get("max_bytes"))) throw new Error("That file is too large. Cut out the few seconds that hold the sound, and upload those.");
  const { token, examples } = await (await call("POST", `/search?${query}`, clip)).json();
  localStorage[token] = [clip.name, ...examples.find((each) => each.name === token).notes].join("\n");
  await go((parameters) => addExample(parameters, fields.get("side"), token));
});

// The server keeps nothing of an uploaded clip, so this browser remembers what it was.
document.getElementById("examples").addEventListener("loaded", ({ target }) => {
  for (const label of target.querySelectorAll("[data-token]")) label.textContent = localStorage[label.dataset.token] ?? label.textContent;
});

// Until the sound has a name, its answers wait in the address, as in yes=12:1:144000:144000.

const placeOf = (card) => PLACE.map((field) => JSON.parse(card.dataset.range)[field]).join(":");
const waiting = () => [...new URLSearchParams(location.search)].filter(([key]) => VERDICTS.includes(key));

function showWaiting() {
  const [line, count] = [document.getElementById("waiting"), waiting().length];
  if (line) line.textContent = count ? `Name it to save your ${count === 1 ? "answer" : `${count} answers`}.` : "";
}

function keepAnswer(card) {
  keep((parameters) => {
    VERDICTS.forEach((verdict) => parameters.delete(verdict, placeOf(card)));
    if (card.dataset.answer) parameters.append(card.dataset.answer, placeOf(card));
  });
  showWaiting();
}

document.addEventListener("click", (event) => {
  const isLeaving = event.target.closest("a[href]") && waiting().length && !name;
  if (isLeaving && !confirm("Your answers are not saved until you name the sound. Back brings them again. Leave?")) event.preventDefault();
});

onSubmit("naming", async (fields) => {
  if (!reviewer.value.trim()) {
    reviewer.focus();
    throw new Error("Type your name too. It is stored with each answer.");
  }
  await fetchPart("round", { name: fields.get("name"), limit: 1 }); // nothing is saved under a name that cannot be taught
  for (const [verdict, place] of waiting()) {
    await postReview(Object.fromEntries(place.split(":").map((value, index) => [PLACE[index], value])), fields.get("name"), verdict);
    keep((parameters) => parameters.delete(verdict, place));
    showWaiting();
  }
  await go((parameters) => {
    parameters.set("name", fields.get("name"));
    ["show", "limit"].forEach((key) => parameters.delete(key));
  });
});

// Teaching

let latestFit = 0;
let pause = null;

// Shows how the class now stands, and gives the frames to answer next.
async function refit(limit = 1) {
  const turn = ++latestFit;
  clearTimeout(pause);
  const round = await fetchPart("round", { limit }).catch((error) => {
    if (turn === latestFit) showError(document.getElementById("standing"), error, open);
    throw error;
  });
  const standing = round.getElementById("standing");
  standing.remove();
  if (turn !== latestFit) return round;
  document.getElementById("standing").replaceWith(standing);
  if (applying) {
    minRate.placeholder = standing.dataset.minRate;
    applying.querySelector("button").disabled = !("ready" in standing.dataset);
  }
  return round;
}
const restate = () => name && refit().catch(() => {}); // its panel says what went wrong

function restateSoon() {
  clearTimeout(pause);
  pause = setTimeout(restate, PAUSE_MS);
}

minRate?.addEventListener("change", () => {
  if (!minRate.reportValidity()) return;
  keep((parameters) => parameters.set("min_rate_hz", minRate.value));
  restate();
});

onSubmit("apply", async (fields) => {
  const deployments = fields.getAll("deployments");
  if (!deployments.length) throw new Error("Tick at least one deployment.");
  await whenSent();
  const like = new URLSearchParams(location.search).getAll("like");
  const notes = await (await call("POST", "/app/parts/search/apply", { site, class: name, deployments, like, min_rate_hz: minRate.value || null })).json();
  const shown = document.getElementById("standing").textContent;
  document.getElementById("apply-notes").textContent = notes.filter((note) => !shown.includes(note)).join(" ");
  await reloadParts();
});
document.getElementById("applied")?.addEventListener("loaded", ({ target }) => {
  const { models } = target.querySelector("[data-models]").dataset;
  if (target.models && target.models !== models) restate();
  target.models = models;
});

async function open() {
  if (show === "teach") {
    // A round's last answer fetches the next round, and that refits.
    const settled = () => cards().some((card) => !card.dataset.answer) && restateSoon();
    return begin({ fetchCards: () => refit(ROUND), refillAt: 0, settled, quietly: true });
  }
  const source = { fetchCards: () => fetchPart(show), quietly: true };
  restate();
  await begin(name ? { ...source, settled: restateSoon } : { ...source, marked: keepAnswer });
}

// Once codes have been fetched, there is more to search.
document.getElementById("codes").addEventListener("loaded", ({ target }) => {
  const isFetching = Boolean(target.querySelector("[data-poll]"));
  if (target.wasFetching && !isFetching) whenSent().then(open).then(reloadParts);
  target.wasFetching = isFetching;
});
reviewer?.addEventListener("change", () => {
  showAlert(null);
  if (name && show !== "teach") whenSent().then(open);
});
document.getElementById("who").addEventListener("submit", () => grid.querySelector(".current")?.focus());
showWaiting();
open();
