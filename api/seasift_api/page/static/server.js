// Talks to the server, and says so when that fails.
const alert = document.getElementById("alert");
const FOR_A_TERMINAL = / \(--[\w-]+\)|, or as in `seasift [^`]*`/g;
const NO_ANSWER = "The server does not answer. Is `seasift serve` still running?";

// A message that names a deployment leads to its settings.
function withLinks(message) {
  const link = (words) => Object.assign(document.createElement("a"), { href: `/app/deployments/${words.split(" ")[1]}`, textContent: words });
  return message.split(/\b(deployment \d+)\b/i).map((words, index) => (index % 2 ? link(words) : words));
}

export function showAlert(error) {
  alert.replaceChildren(...withLinks(error?.message ?? ""));
  alert.hidden = !error;
}
alert.onclick = () => showAlert(null);

export async function call(method, url, body, signal) {
  const [content, type] = body instanceof Blob ? [body, "application/octet-stream"] : [JSON.stringify(body), "application/json"];
  const request = body ? { method, body: content, headers: { "Content-Type": type } } : { method };
  const response = await fetch(url, { ...request, signal }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (response.ok) return response;
  if (response.status === 401 && url !== "/login") location.reload();
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.detail ?? `The server answered ${response.status}.`), { fields: problem.fields });
}

// A file of any size goes straight to disk from a hidden frame. The frame loads only if a refusal came in its place.
export function download(url) {
  const frame = Object.assign(document.createElement("iframe"), { hidden: true, src: url });
  frame.onload = () => {
    const answer = frame.contentDocument?.querySelector("pre")?.textContent;
    frame.remove();
    try {
      showAlert(new Error(`Nothing was downloaded. ${JSON.parse(answer).detail.replace(FOR_A_TERMINAL, "")}`));
    } catch {
      showAlert(new Error(`Nothing was downloaded. ${answer ?? NO_ANSWER}`));
    }
  };
  showAlert(null);
  document.body.append(frame);
}

// The server escapes every name in what it sends, and the page's policy runs no inline script.
export async function fetchHtml(method, url, body, signal) {
  const holder = document.createElement("template");
  holder.innerHTML = await (await call(method, url, body, signal)).text();
  for (const note of holder.content.querySelectorAll("[data-notes] li")) note.replaceChildren(...withLinks(note.textContent));
  return holder.content;
}

export function showError(holder, error, retry) {
  const line = Object.assign(document.createElement("p"), { className: "error" });
  line.append(...withLinks(`${error.message} `));
  line.setAttribute("role", "alert");
  if (retry) line.append(Object.assign(document.createElement("button"), { textContent: "Try again", onclick: retry }));
  holder.replaceChildren(line);
}

// Not disabled while it waits, since that would take the keyboard's focus away.
export async function whileBusy(button, work) {
  if (button.ariaBusy === "true") return;
  const text = button.textContent;
  Object.assign(button, { ariaBusy: "true", textContent: button.dataset.busy ?? text });
  showAlert(null);
  await work().catch(showAlert);
  Object.assign(button, { ariaBusy: "false", textContent: text });
}

const player = new Audio();
let playing = null;

// Asked for the sound that is playing, it stops.
export async function play(url) {
  const same = playing === url && !player.paused;
  player.pause();
  playing = url;
  if (same) return;
  const sound = await (await call("GET", url)).blob();
  if (playing !== url) return;
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(sound);
  await player.play().catch((error) => error.name === "AbortError" || Promise.reject(error));
}

// A picture that fails cannot say why, so its address is asked again for the cause.
async function explainPicture(picture) {
  const holder = picture.closest(".spectrogram");
  if (!holder || holder.bands) return;
  holder.bands = [...holder.children];
  const cause = await call("GET", picture.src).then(() => "It did not arrive.", (error) => error.message);
  showError(holder, new Error(`No picture, since the audio could not be read. ${cause}`), () => {
    holder.replaceChildren(...holder.bands.map((band) => band.cloneNode(true)));
    holder.bands = null;
  });
}
document.addEventListener("error", ({ target }) => target.matches?.(".band img") && explainPicture(target), true);
