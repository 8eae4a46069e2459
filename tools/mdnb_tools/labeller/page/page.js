// The server holds all that is saved. This page holds only the pair in the making.
// Points are whole pixels of the upright photo; the server turns them into stored pixels.

const byId = (id) => document.getElementById(id);
const stage = byId("stage");
const photo = byId("photo");
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

let view = {};
let points = [];
let glass = null; // the answer to the first question
let cross = null; // the keyboard's pointer, as fractions of the photo
let readable = false;

async function send(action, fields) {
  const post = { method: "POST", body: JSON.stringify({ item: view.item, ...fields }) };
  const response = await fetch(`/${action}`, action === "view" ? {} : post).catch(() => {
    throw new Error("mdnb label has stopped, so this was not saved. Start it again.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  const before = view;
  view = reply;
  points = view.points ?? [];
  glass = null;
  if (view.photo && view.name !== before.name) await load();
}

async function load() {
  readable = false;
  stage.hidden = true;
  photo.src = view.photo;
  await photo.decode().catch(() => {
    throw new Error("This photo cannot be read. Skip it.");
  });
  readable = true;
}

function place(fractions) {
  if (view.reading !== "first" || !readable || points.length === 2) return;
  const point = fractions.map((part, axis) =>
    Math.max(0, Math.min(view.size[axis] - 1, Math.floor(part * view.size[axis]))));
  if (String(point) === String(points[0])) throw new Error("The two points must differ.");
  points = [...points, point];
}

async function answer(choice) {
  if (points.length < 2 || !readable) return;
  if (glass === null) glass = choice;
  else await send("answer", { points, glass, behind: choice });
}

async function undo() {
  if (glass !== null) glass = null;
  else if (view.reading === "first" && points.length) points = points.slice(0, -1);
  else await send("undo");
}

async function skip() {
  if (view.reading === "first" && points.length) [points, glass] = [[], null];
  else if (view.photo) await send("move");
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
  n: () => view.photo && send("move"),
  p: () => view.photo && send("move", { back: true }),
  k: () => view.reading === "report" && send("keep", { agreed: true }),
  a: () => view.reading === "report" && send("keep", { agreed: false }),
  q: () => send("finish"),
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
  if (points.length < 2) {
    return [`Click point ${points.length + 1}`, "Choose a place where you see through the glass."];
  }
  if (glass === null) {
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
    addMark(near, `${pair.subset} near`);
    addMark(far, pair.subset);
  }
  points.forEach((point, index) => {
    addMark(fractionsOf(point), "point").dataset.number = index + 1;
  });
  if (cross && view.reading === "first") addMark(cross, "cross");
}

function draw() {
  [byId("ask").textContent, byId("hint").textContent] = question();
  for (const id of ["name", "progress", "report"]) byId(id).textContent = view[id] ?? "";
  byId("report").hidden = !view.report;
  byId("turned").hidden = !view.turned;
  for (const element of document.querySelectorAll("[data-in]")) {
    element.hidden = !element.dataset.in.split(" ").includes(view.reading);
  }
  for (const button of document.querySelectorAll(".answer")) button.disabled = points.length < 2;
  stage.hidden = !(view.photo && readable);
  if (view.photo) stage.style.setProperty("--shape", view.size[0] / view.size[1]);
  drawMarks();
}

// Steps run in turn, so that keys pressed during a save are neither lost nor applied twice.
let queue = Promise.resolve();
let waiting = 0;
function run(step) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    try {
      if (view.reading !== "finished") await step();
      byId("error").textContent = "";
    } catch (error) {
      byId("error").textContent = error.message;
    }
    draw();
    waiting -= 1;
    document.body.ariaBusy = String(waiting > 0);
  });
}

stage.addEventListener("click", (event) => {
  const box = stage.getBoundingClientRect();
  const at = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  const seen = view.name;
  run(() => {
    cross = null;
    if (view.name === seen) place(at);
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

run(() => send("view"));
