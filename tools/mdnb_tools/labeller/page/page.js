// The server holds all that is saved. Each tab holds its own place, its pair in the making and its
// history, and keeps them over a reload.
// Points are whole pixels of the upright photo; the server turns them into stored pixels.

const byId = (id) => document.getElementById(id);
const stage = byId("stage");
const photo = byId("photo");
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const ANSWERS = ["cannot tell", "point 1", "point 2"];
const CONFLICT = 409;

let subject; // names the folder and the reading that this tab was opened on
let view = {}; // what the server last gave to show
let tab = {
  now: { points: [], glass: null }, // with the item and its photo's stamp, once one is shown
  history: [], // for each step: `before`, which was `now`, and `undo` if it changed a file
  unsent: null, // a change to a file that the server has not confirmed yet
};
let cross = null; // the keyboard's pointer, as fractions of the photo
let loaded = null; // the address of the photo on screen
let status = "";

const remember = () => subject && sessionStorage.setItem(subject, JSON.stringify(tab));
const points = () => view.points ?? tab.now.points;
const isHalfMade = () => tab.now.points.length > 0 || tab.now.glass !== null;

async function post(action, fields) {
  const request = { method: "POST", body: JSON.stringify({ subject, ...fields }) };
  const response = await fetch(`/${action}`, request).catch(() => {
    throw new Error(`mdnb label has stopped. Start it with --port ${location.port}, and reload.`);
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

function say(text) {
  byId("status").textContent = status = text;
}

// Shows the tab's item, or its neighbour if `move` is 1 or -1.
async function show(move = 0) {
  const { item, stamp } = tab.now;
  const said = [status];
  say(status || "Loading…");
  view = await post("view", { item, move }).finally(() => say(said[0]));
  if (view.item !== item || view.stamp !== stamp) {
    if (item && !move) {
      // What was done on it can no longer be shown, and so Undo must not reach it.
      tab.history = tab.history.filter(({ before }) => before.item !== item);
      said.push("What this tab showed has changed or gone.");
    }
    tab.now = { item: view.item, stamp: view.stamp, points: [], glass: null };
  }
  say([...said, view.note].filter(Boolean).join(" "));
  if (view.photo && view.photo !== loaded) {
    stage.hidden = true;
    loaded = null;
    photo.src = view.photo;
    loaded = await photo.decode().then(() => view.photo, () => null);
  }
}

// Sends the change that waits. Its id makes it safe to send again, as after a reload.
async function send() {
  const { action, fields, undo } = tab.unsent;
  remember();
  say("Saving…");
  try {
    await post(action, fields);
  } catch (error) {
    say("Not confirmed yet.");
    if (!error.status) throw error; // whether it arrived is unknown, so it waits to be sent again
    say(undo ? "Not saved." : "Not undone.");
    tab.unsent = null;
    if (error.status === CONFLICT) {
      if (!undo) tab.history.pop();
      await show();
    }
    throw error;
  }
  // A save replaces the step of the first answer, so that Undo asks both questions again.
  if (action === "save" || !undo) tab.now = tab.history.pop().before;
  if (undo) step({ points: [], glass: null }, undo);
  tab.unsent = null;
  remember();
  say(undo ? "Saved." : action === "remove" ? "Undone: that is no longer saved." : "Undone.");
  await show(action === "save" && !fields.points.length ? 1 : 0); // the second reading moves on
}

// `undo` is the request that takes this change back. A change without one is itself an Undo.
function change({ action, fields }, undo) {
  tab.unsent = { action, fields: { ...fields, id: crypto.randomUUID() }, undo };
  return send();
}

function step(changes, undo) {
  tab.history.push({ before: tab.now, undo });
  tab.now = { ...tab.now, ...changes };
}

async function undo() {
  const last = tab.history.at(-1);
  if (!last) throw new Error("Nothing to undo. Only the steps of this tab can be taken back.");
  if (last.undo) return change(last.undo);
  const moved = last.before.item !== tab.now.item;
  tab.now = tab.history.pop().before;
  say(moved ? "Undone: you are back where you were." : "Undone.");
  if (moved) await show();
}

// A step is only ever about what is on screen.
const isOnScreen = () => loaded === view.photo && tab.now.item === view.item;

function place(fractions) {
  if (view.reading !== "first" || !isOnScreen() || points().length === 2) return;
  const [x, y] = fractions.map((part, axis) =>
    Math.max(0, Math.min(view.size[axis] - 1, Math.floor(part * view.size[axis]))));
  if (points().some((other) => Math.hypot(x - other[0], y - other[1]) < view.least_distance)) {
    throw new Error("That is too close to point 1.");
  }
  step({ points: [...points(), [x, y]] });
}

async function answer(choice) {
  if (points().length < 2 || !isOnScreen()) return;
  if (tab.now.glass === null) return step({ glass: choice });
  const fields = { ...tab.now, behind: choice };
  await change({ action: "save", fields }, { action: "remove", fields });
}

async function keep(agreed) {
  if (view.reading !== "report") return;
  const keeping = (only) => ({ action: "keep", fields: { agreed: only } });
  await change(keeping(agreed), keeping(view.set_aside > 0));
}

function refuseIfHalfMade() {
  if (isHalfMade()) throw new Error("This pair is not saved yet. Finish it, or drop it with S.");
}

async function go(move) {
  if (!view.photo) return;
  refuseIfHalfMade();
  const before = tab.now;
  await show(move);
  if (tab.now.item !== before.item) tab.history.push({ before });
}

async function skip() {
  if (!isHalfMade()) return go(1);
  step({ points: [], glass: null });
  say("Dropped. U brings it back.");
}

async function finish() {
  refuseIfHalfMade();
  say("Finishing…");
  view = await post("finish").finally(() => say(""));
  tab = { now: { points: [], glass: null }, history: [], unsent: null };
}

function moveCross(direction, fine) {
  const step = fine ? 0.002 : 0.025;
  cross = (cross ?? [0.5, 0.5]).map((part, axis) =>
    Math.max(0, Math.min(1, part + step * direction[axis])));
}

const KEYS = {
  1: () => answer(1),
  2: () => answer(2),
  0: () => answer(0),
  u: undo,
  backspace: undo,
  s: skip,
  n: () => go(1),
  p: () => view.reading === "first" && go(-1),
  k: () => keep(true),
  a: () => keep(false),
  q: finish,
  enter: () => place((cross ??= [0.5, 0.5])),
};

function question() {
  if (view.reading === "finished") {
    return ["All is saved", "Close this tab. The terminal shows the next command."];
  }
  if (view.reading === "report") {
    return ["Every pair is read twice", "Pairs that you set aside stay in the file, as unsure."];
  }
  if (!view.photo) return ["", ""];
  if (loaded !== view.photo) return ["This photo cannot be read", "Skip it."];
  if (points().length < 2) {
    return [`Click point ${points().length + 1}`, "Choose a place where you see through the glass."];
  }
  if (tab.now.glass === null) {
    return ["On the glass, which point is nearer?", "Think of a sticker on the pane at each point."];
  }
  return ["Behind the glass, which is nearer?", "Think of what you would see with the pane gone."];
}

const fractionsOf = (point) => point.map((pixel, axis) => (pixel + 0.5) / view.size[axis]);

function addMark([x, y], classes) {
  const mark = byId("marks").appendChild(document.createElement("div"));
  mark.className = `mark ${classes}`;
  mark.style.left = `${100 * x}%`;
  mark.style.top = `${100 * y}%`;
  return mark;
}

function drawMarks() {
  const lines = byId("lines");
  lines.replaceChildren();
  byId("marks").replaceChildren();
  for (const pair of view.saved ?? []) {
    const [near, far] = pair.points.map(fractionsOf);
    const line = lines.appendChild(document.createElementNS(lines.namespaceURI, "line"));
    const attributes = { x1: near[0], y1: near[1], x2: far[0], y2: far[1], class: pair.subset };
    for (const [name, value] of Object.entries(attributes)) line.setAttribute(name, value);
    addMark(near, pair.subset === "unsure" ? "unsure" : `${pair.subset} near`);
    addMark(far, pair.subset);
  }
  points().forEach((point, index) => {
    addMark(fractionsOf(point), "point").dataset.number = index + 1;
  });
  if (cross && view.reading === "first") addMark(cross, "cross");
}

function draw() {
  [byId("ask").textContent, byId("hint").textContent] = question();
  for (const id of ["name", "progress", "report"]) byId(id).textContent = view[id] ?? "";
  byId("report").hidden = !view.report;
  for (const element of document.querySelectorAll("[data-in]")) {
    element.hidden = !element.dataset.in.split(" ").includes(view.reading);
  }
  const { glass } = tab.now;
  const asking = points().length === 2 && isOnScreen();
  byId("given").textContent = glass === null ? "" : `: ${ANSWERS[glass]}`;
  byId("glass").classList.toggle("idle", !(asking && glass === null));
  byId("behind").classList.toggle("idle", !(asking && glass !== null));
  stage.hidden = !isOnScreen();
  if (view.photo) stage.style.setProperty("--shape", view.size[0] / view.size[1]);
  if (view.photo) drawMarks();
}

// While the server is asked, points and answers are ignored, since they would be about something
// that is not on screen yet. Of the keys below, the last one pressed waits its turn; pressing it
// again and again, as one does when nothing moves, still counts once.
const MAY_WAIT = ["u", "backspace", "s", "n", "p", "q"].map((key) => KEYS[key]);
let running = null;
let waiting = null;

async function run(work) {
  if (view.reading === "finished") return;
  if (running) {
    if (MAY_WAIT.includes(work) && work !== running) waiting = work;
    return;
  }
  running = work;
  document.body.ariaBusy = "true";
  byId("error").textContent = "";
  say("");
  try {
    await (tab.unsent ? send() : work());
  } catch (error) {
    byId("error").textContent = error.message;
    waiting = null;
  }
  remember();
  draw();
  running = null;
  document.body.ariaBusy = "false";
  const next = waiting;
  waiting = null;
  if (next) run(next);
}

stage.addEventListener("click", (event) => {
  const box = stage.getBoundingClientRect();
  const at = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  run(() => {
    cross = null;
    place(at);
  });
});

for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // after a mouse click, Enter still places a point
    run(KEYS[button.dataset.key]);
  });
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "enter" && event.target.closest("button")) return;
  if (Object.hasOwn(ARROWS, key) && view.reading === "first") {
    stage.focus();
    run(() => moveCross(ARROWS[key], event.shiftKey));
  } else if (Object.hasOwn(KEYS, key)) {
    if (!event.repeat || "np".includes(key)) run(KEYS[key]); // a held key must not answer twice
  } else return;
  event.preventDefault();
});

window.addEventListener("beforeunload", (event) => {
  if (tab.unsent || isHalfMade()) event.preventDefault(); // closing the tab would lose it
});

run(async () => {
  subject = await (await fetch("/subject")).json();
  tab = JSON.parse(sessionStorage.getItem(subject)) ?? tab;
  try {
    if (tab.unsent) await send();
  } finally {
    if (!view.reading) await show();
  }
});
