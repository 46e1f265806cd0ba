// Saves only what the user changed, so that what someone else has changed meanwhile stays.
import { call, fetchHtml, whileBusy } from "./server.js";
import { clearRefusal, form, readSettings, showRefusal } from "./settings.js";

const problem = document.getElementById("problem");
const unsaved = document.getElementById("unsaved");
const unchanged = unsaved.textContent;
const asServed = form.cloneNode(true);
asServed.reset(); // the user may have begun to type before this script ran
let shown = readSettings(asServed);
let lastSeen = shown;

function changes(before, after) {
  const names = Object.keys({ ...before, ...after }).filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
  return Object.fromEntries(names.map((name) => [name, after[name] ?? null]));
}
const isEdited = () => Object.keys(changes(shown, readSettings())).length > 0;

async function save() {
  const typed = readSettings();
  const body = changes(shown, typed);
  if (body.thresholds) body.thresholds = changes(shown.thresholds, typed.thresholds);
  // A list or a calibration is replaced whole, which would drop what another had added to it.
  const stored = readSettings((await fetchHtml("GET", location.pathname)).getElementById("deployment"));
  const clashes = Object.keys(changes(lastSeen, stored)).some((name) => name in body);
  lastSeen = stored;
  if (clashes) throw new Error("What you changed has also been changed elsewhere since you opened this. Reload to see that, or save again to replace it.");
  await call("PATCH", `/deployments/${form.dataset.id}`, body);
  shown = typed;
  location.replace("?saved=true");
}

form.addEventListener("input", () => (unsaved.textContent = isEdited() ? "You have changes that are not saved." : unchanged));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  clearRefusal(problem);
  if (!isEdited()) return;
  whileBusy(document.getElementById("submit"), () =>
    save().catch((error) => showRefusal(problem, Object.assign(error, { message: `Nothing was saved.\n${error.message}` }))),
  );
});

// The thresholds in the form, and the models on offer, are those of the jobs that there were when the view opened.
document.getElementById("jobs").addEventListener("loaded", ({ target }) => {
  if (target.querySelector("[data-jobs]").dataset.jobs === form.dataset.jobs) return;
  if (isEdited()) unsaved.textContent = "You have changes that are not saved. A model was run or switched meanwhile: reload before you set a threshold.";
  else location.reload();
});

addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
history.replaceState(null, "", location.pathname); // a reload has saved nothing
