// The form of a deployment's settings, which the views that add and change one share.
import { fetchHtml, showError } from "./server.js";

export const form = document.getElementById("deployment");

const DECIMAL_COMMA = /^[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+)$/; // 1,500 could be either, so the server refuses it

function valueOf(field) {
  const text = field.type === "checkbox" && !field.checked ? "" : field.value.trim();
  if (!("number" in field.dataset)) return text;
  const signed = text.replace(/^[−–]/, "-");
  return DECIMAL_COMMA.test(signed) ? signed.replace(",", ".") : signed;
}

// As the API takes them. What is blank is left out, but for a threshold, where null is the model's own.
export function readSettings(from = form) {
  const body = {};
  for (const field of from.querySelectorAll("[name]:not(#unusable *)")) {
    const [outer, inner] = field.name.split(/\.(.*)/s);
    const value = valueOf(field);
    if (value || outer === "thresholds") body[outer] = inner ? { ...body[outer], [inner]: value || null } : value;
  }
  const curve = from.querySelector("[data-curve]");
  if (curve) body.calibration = { ...body.calibration, curve: JSON.parse(curve.dataset.curve) };
  for (const row of filledRows(from)) {
    const given = [...row.querySelectorAll("[name]")].map((field) => [field.name.split(".")[1], valueOf(field)]);
    (body.unusable ??= []).push(Object.fromEntries([["id", row.dataset.id], ...given].filter(([, value]) => value)));
  }
  return body;
}

const filledRows = (from) => [...from.querySelectorAll("#unusable li")].filter((row) => [...row.querySelectorAll("[name]")].some(valueOf));

// The server names a field as `latitude`, `calibration.gain_db` or `unusable.0.reason`, or only the group that it is in.
function fieldsAt(path) {
  const [outer, row, inner] = path.split(".");
  const [holder, name] = outer === "unusable" && row ? [filledRows(form)[row], inner ? `${outer}.${inner}` : outer] : [form, path];
  return [...(holder?.querySelectorAll("[name]") ?? [])].filter((field) => field.name === name || field.name.startsWith(`${name}.`));
}

export function clearRefusal(holder) {
  holder.replaceChildren();
  for (const field of form.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
}

export function showRefusal(holder, error) {
  showError(holder, error);
  const sent = filledRows(form); // the message counts only these
  for (const row of form.querySelectorAll("#unusable li")) if (!sent.includes(row)) row.remove();
  const faulty = (error.fields ?? []).flatMap(fieldsAt);
  for (const field of faulty) {
    field.ariaInvalid = "true";
    field.closest("details")?.setAttribute("open", "");
  }
  faulty[0]?.focus();
}

const changed = () => form.dispatchEvent(new Event("input"));

form.addEventListener("click", ({ target }) => {
  if (target.dataset.remove) {
    const section = target.closest("section");
    target.closest(target.dataset.remove).remove();
    section.querySelector("#add-unusable, #curve-file").focus();
    changed();
  } else if (target.id === "add-unusable") {
    const list = document.getElementById("unusable");
    list.append(document.getElementById("new-unusable").content.cloneNode(true));
    list.lastElementChild.querySelector("input").focus();
  }
});

document.getElementById("curve-file").onchange = async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  const problem = document.getElementById("curve-problem");
  problem.replaceChildren();
  try {
    document.getElementById("curve").replaceChildren(await fetchHtml("POST", "/app/parts/curve", file));
    changed();
  } catch (error) {
    showError(problem, new Error(`${file.name} was not taken. ${error.message}`));
  }
  target.value = ""; // so that the same file, once mended, can be chosen again
};
