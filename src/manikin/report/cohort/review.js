"use strict";
const byId = (id) => document.getElementById(id);
const make = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);
const review = JSON.parse(byId("review").textContent);
const MARKS = ["poor", "good", "excellent"];
const ABSENT = ["no", "none", "0", ""];
const LAST_RATER = `manikin ${review.id}`;
const count = review.rows.length;

let rater = "";
let ratings = new Map(); // by row of the table
let position = 0;
let chosen = -1;
let unsaved = false;
let usingPointer = false;

const storageKey = () => `${LAST_RATER} ${rater.toLowerCase()}`;
const rated = (place) => Boolean(ratings.get(review.rows[place])?.rating);
const ratedCount = () => review.rows.filter((_, place) => rated(place)).length;

function current() {
  const row = review.rows[position];
  return ratings.get(row) ?? { row, rating: null, flags: [], corrections: {}, comment: "", time: 0 };
}

function tell(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function keep(changed) {
  // The later change to a patient wins, so that no other tab or older file undoes any work.
  for (const rating of [...(JSON.parse(recall(storageKey())) ?? []), ...changed]) {
    if (!(ratings.get(rating.row)?.time > rating.time)) ratings.set(rating.row, rating);
  }
  try {
    localStorage.setItem(storageKey(), JSON.stringify([...ratings.values()]));
    localStorage.setItem(LAST_RATER, rater);
  } catch {
    unsaved = true;
    tell("This browser will not keep your work. Press Save ratings before you close the page.");
  }
}

function change(fields) {
  keep([{ ...current(), ...fields, time: Math.max(Date.now(), current().time + 1) }]);
  show();
}

function start(name, loaded = []) {
  rater = name.trim();
  keep(loaded);
  byId("welcome").hidden = true;
  byId("work").hidden = false;
  document.activeElement.blur();
  go(unratedFrom(0));
}

function unratedFrom(first) {
  const places = review.rows.map((_, offset) => (first + offset) % count);
  return places.find((place) => !rated(place)) ?? position;
}

function go(place) {
  position = Math.max(0, Math.min(place, count - 1));
  chosen = -1;
  show();
}

function rate(mark) {
  change({ rating: mark });
  if (ratedCount() === count) tell("Every patient is rated. Press Save ratings, and send back the file.");
  go(position + 1 < count ? position + 1 : unratedFrom(0));
}

function flag(column) {
  const { name } = review.fields[column];
  const others = current().flags.filter((other) => other !== name);
  chosen = column;
  change({ flags: current().flags.includes(name) ? others : [...others, name] });
}

function correct(column, control) {
  const { name, label } = review.fields[column];
  if (!control.checkValidity()) {
    tell(`${label} was not changed. ${control.validationMessage}`);
    return show();
  }
  const corrections = { ...current().corrections, [name]: control.value };
  if (control.value === review.patients[position][column]) delete corrections[name];
  chosen = column;
  tell("");
  change({ corrections });
  if (usingPointer) control.blur();
}

function save() {
  keep([]);
  const { version, table, by, step } = review;
  const file = { format: "manikin-ratings", version, table, by, rater, ratings: [...ratings.values()] };
  const download = `ratings ${step} ${rater}`.replace(/[^\p{L}\p{N}]+/gu, "-") + ".json";
  const href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 1)], { type: "application/json" }));
  make("a", { href, download }).click();
  unsaved = false;
  tell(`${ratedCount()} of ${count} ratings went to ${download}, among your downloads. Send back that file.`);
}

async function load(file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  if (saved?.format !== "manikin-ratings" || saved.table !== review.table) {
    return tell("That file holds no ratings of these patients. Choose the one that this page saved.");
  }
  tell("");
  start(saved.rater, saved.ratings);
}

const lines = review.fields.map((field, column) => {
  const control = field.choices
    ? make("select")
    : make("input", field.number ? { type: "number", required: "min" in field.number, ...field.number } : {});
  control.id = `field-${column}`;
  control.append(...(field.choices ?? []).map((choice) => new Option(choice, choice)));
  control.onchange = () => correct(column, control);
  const was = make("small");
  const label = make("label", { htmlFor: control.id });
  label.append(field.label, was);
  const button = make("button", { textContent: "⚑", ariaLabel: `Flag ${field.label}`, onclick: () => flag(column) });
  const line = make("div");
  line.append(label, control, button);
  byId("fields").append(line);
  return { line, control, button, was };
});

const ticks = review.rows.map((_, place) => make("i", { onclick: () => go(place) }));
byId("strip").append(...ticks);

function show() {
  const { rating, flags, corrections, comment } = current();
  const patient = review.patients[position];
  const diagnosis = patient[review.fields.findIndex((field) => field.name === review.by)];
  byId("position").textContent = `Patient ${position + 1} of ${count}`;
  byId("headline").textContent = diagnosis ?? "How realistic is this patient?";
  byId("tally").textContent = `${rater}: ${ratedCount()} of ${count} rated`;
  if (byId("comment").value !== comment) byId("comment").value = comment;
  lines.forEach(({ line, control, button, was }, column) => {
    const { name } = review.fields[column];
    const corrected = Object.hasOwn(corrections, name);
    const flagged = flags.includes(name);
    control.value = corrected ? corrections[name] : patient[column];
    was.textContent = corrected ? ` (was ${patient[column] || "empty"})` : "";
    button.ariaPressed = flagged;
    const classes = { field: true, chosen: column === chosen, absent: ABSENT.includes(control.value), corrected, flagged };
    line.className = Object.keys(classes).filter((key) => classes[key]).join(" ");
  });
  lines[chosen]?.line.scrollIntoView({ block: "nearest" });
  ticks.forEach((tick, place) => {
    tick.dataset.mark = ratings.get(review.rows[place])?.rating ?? "";
    tick.className = place === position ? "here" : "";
  });
  for (const button of document.querySelectorAll("button[data-mark]")) {
    button.ariaPressed = button.dataset.mark === rating;
  }
}

function choose(step) {
  chosen = chosen < 0 && step < 0 ? lines.length - 1 : (chosen + step + lines.length) % lines.length;
  show();
}

const KEYS = {
  arrowleft: () => go(position - 1),
  arrowright: () => go(position + 1),
  arrowup: () => choose(-1),
  arrowdown: () => choose(1),
  f: () => chosen >= 0 && flag(chosen),
  c: () => lines[chosen]?.control.focus(),
  n: () => byId("comment").focus(),
  u: () => go(unratedFrom(position + 1)),
  s: save,
};
MARKS.forEach((mark, place) => (KEYS[place + 1] = KEYS[mark[0]] = () => rate(mark)));

addEventListener("keydown", (event) => {
  usingPointer = false;
  if (byId("work").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    return event.target.blur();
  }
  // On a French keyboard the digits need Shift, so their keys count by position.
  const action = KEYS[/^Digit/.test(event.code) ? event.code.slice(5) : event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});
addEventListener("pointerdown", () => (usingPointer = true));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

for (const button of document.querySelectorAll("button[data-mark]")) {
  button.onclick = () => rate(button.dataset.mark);
}
byId("back").onclick = KEYS.arrowleft;
byId("next").onclick = KEYS.arrowright;
byId("save").onclick = save;
byId("comment").oninput = (event) => change({ comment: event.target.value });
byId("load").onchange = (event) => event.target.files.length && load(event.target.files[0]);
byId("rater").value = recall(LAST_RATER) ?? "";
byId("welcome").onsubmit = (event) => {
  event.preventDefault();
  start(byId("rater").value);
};
