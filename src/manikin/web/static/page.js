// Sends forms without leaving the screen, so that a refusal loses nothing, and follows a job.

import { filesIn, watchZone } from "./files.js";

const { root, limit, tooLarge } = document.body.dataset;
const GONE = "Manikin does not answer. If it was closed, start it again with: manikin ui";
const UNREAD = "A file could not be sent. Choose it again if it has changed, and check that Manikin is running.";

async function ask(address, options, failure = GONE) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(failure)));
  if (response.ok) return response.json();
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw new Error(isOurs ? (await response.json()).error : await response.text());
}

async function upload(files, status) {
  if (files.reduce((sum, { file }) => sum + file.size, 0) > limit) throw new Error(tooLarge);
  const name = crypto.randomUUID();
  for (const [done, { field, path, file }] of files.entries()) {
    status.textContent = `Copying file ${done + 1} of ${files.length}…`;
    const address = `${root}/uploads/${name}/${field}?${new URLSearchParams({ name: path })}`;
    await ask(address, { method: "PUT", body: file }, UNREAD);
  }
  return name;
}

async function send(form, submitter) {
  const body = JSON.stringify([...new FormData(form, submitter)]);
  const status = form.querySelector(".actions [role=status]");
  form.querySelector(".problem").hidden = true;
  setBusy(form, true);
  try {
    const name = await upload(filesIn(form), status);
    status.textContent = form.dataset.waiting;
    const address = form.dataset.address || location.pathname;
    const { next, said } = await ask(`${address}?upload=${name}`, { method: "POST", body });
    if (next) location.assign(next);
    else status.textContent = said;
  } catch (error) {
    status.textContent = "";
    setBusy(form, false);
    if (error.message.includes("More options")) form.querySelector("details")?.setAttribute("open", "");
    complain(form, error);
  }
}

function setBusy(form, busy) {
  for (const button of form.querySelectorAll(".actions button")) button.disabled = busy;
}

function complain(place, error) {
  const problem = place.querySelector(".problem");
  problem.textContent = error.message;
  problem.hidden = false;
  problem.focus();
}

async function follow(panel) {
  const bar = panel.querySelector("progress");
  const [label] = bar.labels;
  for (;;) {
    const { running, step, done, total } = await ask(panel.dataset.progress);
    if (!running) return location.reload();
    if (label.textContent !== step) label.textContent = step;
    if (done && done < total) bar.value = done / total;
    else bar.removeAttribute("value");
    await new Promise((resume) => setTimeout(resume, 500));
  }
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target, event.submitter);
});
document.addEventListener("change", ({ target }) => {
  if (target.matches(".rule input")) target.nextElementSibling.disabled = !target.checked;
  // A column that is no date after all needs no format.
  const format = target.matches("[name^=kind-]") && target.closest("tr").querySelector("[required]");
  if (format) format.disabled = target.value !== "date";
});
// A file that misses its zone would otherwise be opened in place of the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
// The back button must not bring a busy form, or columns that have since been corrected.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
document.querySelectorAll(".drop").forEach(watchZone);
for (const panel of document.querySelectorAll("[data-progress]")) {
  follow(panel).catch((error) => complain(panel, error));
}
