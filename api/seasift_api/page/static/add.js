// A deployment can be started only as it was previewed.
import { call, fetchHtml, whileBusy } from "./server.js";
import { clearRefusal, form, readSettings, showRefusal } from "./settings.js";

const preview = document.getElementById("preview");

form.addEventListener("input", () => preview.querySelector(".error") || preview.replaceChildren());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = readSettings();
  whileBusy(document.getElementById("submit"), async () => {
    clearRefusal(preview);
    preview.append(Object.assign(document.createElement("p"), { className: "loading", textContent: "Reading every header…" }));
    try {
      preview.replaceChildren(await fetchHtml("POST", "/app/parts/preview", body));
    } catch (error) {
      return showRefusal(preview, error);
    }
    if (JSON.stringify(body) !== JSON.stringify(readSettings())) return preview.replaceChildren();
    const start = document.getElementById("start");
    if (!start) return preview.scrollIntoView({ block: "nearest" });
    start.onclick = () => whileBusy(start, async () => location.assign(`/app/jobs/${(await (await call("POST", "/app/parts/start", body)).json()).id}`));
    start.focus();
  });
});
