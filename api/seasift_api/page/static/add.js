// A deployment can be started only as it was previewed.
import { call, fetchHtml, showError, whileBusy } from "./server.js";

const form = document.getElementById("deployment");
const preview = document.getElementById("preview");

function request() {
  const body = {};
  for (const [name, text] of new FormData(form)) {
    const [outer, inner] = name.split(".");
    const value = /^\s*-?\d+,(\d{1,2}|\d{4,})\s*$/.test(text) && name !== "site" ? text.replace(",", ".") : text; // a decimal comma
    if (text.trim()) body[outer] = inner ? { [inner]: value } : value;
  }
  return body;
}

form?.addEventListener("input", () => preview.replaceChildren());
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = request();
  whileBusy(form.querySelector("button"), async () => {
    preview.replaceChildren(Object.assign(document.createElement("p"), { className: "loading", textContent: "Reading every header…" }));
    try {
      preview.replaceChildren(await fetchHtml("POST", "/app/parts/preview", body));
    } catch (error) {
      return showError(preview, error);
    }
    if (JSON.stringify(body) !== JSON.stringify(request())) return preview.replaceChildren();
    const start = document.getElementById("start");
    start.onclick = () => whileBusy(start, async () => location.assign(`/app/jobs/${(await (await call("POST", "/jobs", body)).json()).id}`));
    start.focus();
  });
});
