// Keeps each part of a page in step with the address, and carries out what its buttons say in their data attributes.
import { call, download, showAlert, fetchHtml, play, showError, whileBusy } from "./server.js";

// Most changes are done in a moment, so work under way is asked about soon, and then less and less often.
const FIRST_POLL_MS = 200;
const POLL_MS = 1500;
const parts = [...document.querySelectorAll("[data-part]")];

// A click is lost if its button is replaced between the press and the release, so a refresh waits for that.
let released = Promise.resolve();
function holdRefreshes() {
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel", "keyup"]) addEventListener(end, () => setTimeout(resolve, 100), { once: true });
    setTimeout(resolve, 5000); // a menu swallows the release
  });
}
addEventListener("pointerdown", holdRefreshes);
addEventListener("keydown", ({ key, target }) => key === " " && target.matches("button") && holdRefreshes());

function addressOf(part) {
  const keys = part.dataset.keys.split(" ");
  const kept = [...new URLSearchParams(location.search)].filter(([key]) => keys.includes(key));
  if (keys.includes("reviewer")) kept.push(["reviewer", localStorage.reviewer ?? ""]);
  return `${part.dataset.part}?${new URLSearchParams(kept)}`;
}

export async function load(part, { quietly = false } = {}) {
  const turn = (part.turn = (part.turn ?? 0) + 1);
  part.address = addressOf(part);
  clearTimeout(part.timer);
  part.request?.abort(); // so that the server stops work on an answer that would not be shown
  part.request = new AbortController();
  if (!quietly) part.ariaBusy = "true";
  try {
    const began = performance.now();
    const content = await fetchHtml("GET", part.address, undefined, part.request.signal);
    part.pollMs = quietly && part.pollMs ? Math.min(POLL_MS, 1.5 * part.pollMs) : FIRST_POLL_MS;
    const pauseMs = Math.max(part.pollMs, 3 * (performance.now() - began)); // an open page must not keep a server busy
    for (let awaited; quietly && awaited !== released; ) await (awaited = released);
    if (turn !== part.turn) return;
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const scrolled = part.querySelector(".detections")?.scrollTop;
    for (const open of part.querySelectorAll("details[id][open]")) content.getElementById(open.id)?.setAttribute("open", "");
    // What a button has opened stays open through a refresh, for as long as that button is still on offer.
    for (const held of quietly ? part.querySelectorAll("[data-opened]") : []) content.getElementById(held.dataset.opened)?.parentElement.replaceWith(held);
    part.replaceChildren(content);
    (focused?.isConnected ? focused : document.getElementById(focused?.id ?? ""))?.focus({ preventScroll: true });
    if (part.querySelector(".detections [aria-current]")) part.querySelector(".detections").scrollTop = scrolled ?? 0;
    if (part.querySelector("[data-poll]")) part.timer = setTimeout(() => load(part, { quietly: true }), pauseMs);
    part.dispatchEvent(new Event("loaded"));
    for (const figure of part.querySelectorAll("figure")) await draw(figure);
    for (const map of part.querySelectorAll(".map .plot")) map.on("plotly_click", showHour);
  } catch (error) {
    if (turn !== part.turn) return;
    // What was following work under way goes on asking, so that it outlasts a restart of the server.
    const wasPolling = part.querySelector("[data-poll]");
    showError(part, error, () => load(part));
    if (wasPolling) {
      part.firstElementChild.dataset.poll = "";
      part.timer = setTimeout(() => load(part, { quietly: true }), 2 * POLL_MS);
    }
  }
  part.ariaBusy = "false";
}

export const reloadParts = () => Promise.all(parts.map((part) => load(part)));
const follow = () => Promise.all(parts.filter((part) => part.address !== addressOf(part)).map((part) => load(part)));

async function go(address, reveal) {
  history.pushState(null, "", address);
  await follow();
  document.getElementById(reveal)?.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function showHour({ points }) {
  const cell = points.find((point) => point.data.type === "heatmap");
  if (!cell) return;
  const filters = [...new URLSearchParams(location.search)].filter(([key]) => ["site", "class", "timezone", "from", "to"].includes(key));
  go(`?${new URLSearchParams([...filters, ["day", cell.x.slice(0, 10)], ["hour", Math.floor(cell.y)]])}`, "hour");
}

// data-send holds a method and one or more paths; data-then says where to go afterwards.
async function send({ dataset }, body) {
  if (dataset.confirm && !confirm(dataset.confirm)) return;
  const [method, ...paths] = dataset.send.split(" ");
  for (const path of paths) await call(method, path, body);
  if (dataset.then === "reload") location.reload();
  else if (dataset.then === "next") location.replace(nextPage());
  else if (dataset.then) location.assign(dataset.then);
  else await reloadParts();
}

function nextPage() {
  const next = new URL(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  return next.origin === location.origin ? next.href : "/";
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  const data = control?.dataset ?? {};
  if (data.send) whileBusy(control, () => send(control, data.body && JSON.parse(data.body)));
  else if (data.play) play(data.play).catch(showAlert);
  else if (control?.pathname?.startsWith("/exports/")) {
    event.preventDefault();
    download(control.href);
  } else if (data.open) {
    whileBusy(control, async () => {
      const holder = control.parentElement;
      holder.dataset.opened = control.id; // at once, since a refresh may come before the answer
      holder.replaceChildren(await fetchHtml("GET", data.open));
      holder.querySelector("button").focus();
      holder.querySelector("[data-close]")?.addEventListener("click", () => {
        holder.replaceChildren(control);
        delete holder.dataset.opened;
        control.focus();
      });
    });
  } else if ("soft" in data && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(control.href, data.reveal);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  const fields = [...new FormData(form)].filter(([, value]) => value !== "");
  const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  if (action?.startsWith("/exports/")) download(`${action}?${new URLSearchParams(fields)}`);
  else if (form.dataset.send) whileBusy(form.querySelector("button"), () => send(form, Object.fromEntries(fields)));
  else if ("soft" in form.dataset) go(`?${new URLSearchParams(fields)}`);
  else if (form.matches(".filters")) location.search = new URLSearchParams(fields);
  else return;
  event.preventDefault();
});

// A choice made with the pointer applies at once. The keyboard passes through options on its way, so it has Apply.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true));
addEventListener("keydown", () => (byPointer = false));
document.addEventListener("change", ({ target }) => byPointer && target.matches("[data-live] select") && target.form.requestSubmit());

// After Back a browser would put in what was last typed, over a view that shows what the address says.
for (const form of document.querySelectorAll("form.filters")) for (const each of [form, ...form.elements]) each.setAttribute("autocomplete", "off");
addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("form[data-live]") && location.reload());

addEventListener("popstate", follow);
follow();
