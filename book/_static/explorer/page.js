"use strict";

// All that the reader chooses is in the address, and `show` draws the page from that alone.
// Data arrives as scripts that call mdnbIndex and mdnbScene: a file:// page may not fetch.
(() => {
  const folder = new URL(".", document.currentScript.src);
  const part = (name) => document.getElementById(`explorer-${name}`);
  const canvases = [part("photo"), part("depth")];
  const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const ORDERS = { 1: "A is nearer", 0: "a tie", "-1": "B is nearer", null: "too close to tell" };
  const OUTCOMES = {
    "own layers": "The model gives several layers, so the second map is its last.",
    "no glass": "auto finds no glass here, so its map is the model's own.",
    "no second surface": "auto finds glass here but no second surface, so its map is the model's own.",
    "looks through": "auto finds that the model looks through the glass, so the second map is the pane.",
    "reports the pane": "auto finds that the model reports the pane, so the second map is what lies behind.",
  };
  const SNAP = 8; // pixels on the screen
  const clamp = (share) => Math.min(Math.max(share, 0), 1);
  const scenes = new Map();
  let index, shown, cursor;

  const asked = () => new URLSearchParams(location.search);

  function choose(changes, record = "pushState") {
    const state = asked();
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) state.delete(name);
      else state.set(name, value);
    }
    history[record](null, "", `?${state}`);
    show();
  }

  function load(file) {
    return new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: new URL(file, folder) });
      Object.assign(script, { onload: resolve, onerror: reject });
      document.head.append(script);
    });
  }

  function fail(what) {
    part("status").textContent = `${what} could not be loaded. Reload the page, or build the book again.`;
    part("result").hidden = true;
    shown = null;
  }

  // The scene, model, method and points of the address, as far as this book has them.
  async function readState() {
    const state = asked();
    const name = index.scenes.includes(state.get("scene")) ? state.get("scene") : index.scenes[0];
    part("scene").value = name;
    if (!scenes.has(name)) await load(`scene-${index.scenes.indexOf(name)}.js`);
    const scene = scenes.get(name);
    const models = Object.keys(scene.views.glass.maps);
    const model = models.includes(state.get("model")) ? state.get("model") : index.models[0][0];
    const hasTwin = Boolean(scene.views.twin?.maps[model]);
    const twin = hasTwin && state.has("twin");
    const view = scene.views[twin ? "twin" : "glass"];
    const methods = Object.keys(view.maps[model]).filter((each) => each !== "rgb");
    const method = methods.includes(state.get("method")) ? state.get("method") : "lvp";
    const photo = Object.assign(new Image(), { src: view.photo });
    await photo.decode();
    const stored = [view.maps[model].rgb, view.maps[model][method], ...scene.truth];
    const maps = await Promise.all(stored.map(MdnbMap.decode));
    const points = readPoints(state, scene);
    return { scene, model, method, methods, hasTwin, twin, photo, maps, ...points };
  }

  // `pair` is the number of the labelled pair at these points, and `sign` -1 if A is its second.
  function readPoints(state, scene) {
    const ends = ({ first, second }) => [first, second];
    const isPixel = (at) => at.length === 2 && at.every((v, axis) => v >= 0 && v < scene.size[axis]);
    let pixels = ["a", "b"].map((name) => (state.get(name) ?? "").split(",").map(Number)).filter(isPixel);
    if (!pixels.length && scene.pairs.length) {
      pixels = ends(scene.pairs.find((each) => each.layer1 !== each.layer2) ?? scene.pairs[0]);
    }
    const find = (order) => scene.pairs.findIndex((each) => `${ends(each)}` === `${order}`);
    const sign = find(pixels) < 0 ? -1 : 1;
    const pair = find(sign > 0 ? pixels : [...pixels].reverse());
    const points = pixels.map((at) => at.map((v, axis) => (v + 0.5) / scene.size[axis]));
    return { pixels, points, pair, sign };
  }

  async function show() {
    const address = location.search;
    const loading = readState().catch(() => null);
    if (!scenes.has(part("scene").value)) {
      part("app").ariaBusy = true;
      part("status").textContent = `Loading ${part("scene").value}…`;
    }
    const state = await loading;
    if (address !== location.search) return; // a later choice overtook it
    part("app").ariaBusy = false;
    if (!state) return fail(`The scene ${part("scene").value}`);
    shown = state;
    part("status").textContent = remark();
    part("result").hidden = false;
    part("model").value = shown.model;
    part("method").value = shown.method;
    for (const option of part("method").options) option.disabled = !shown.methods.includes(option.value);
    Object.assign(part("twin"), { checked: shown.twin, disabled: !shown.hasTwin });
    part("pair").disabled = !shown.scene.pairs.length;
    part("wipe").value = asked().get("wipe") ?? 50;
    drawPictures();
    fillTable();
    drawSection();
    Object.assign(part("app").dataset, { scene: shown.scene.name, address });
  }

  function remark() {
    const [, lacking] = index.methods.find(([name]) => name === asked().get("method") && name !== shown.method) ?? [];
    if (lacking) return `${lacking} was not run here, so the second map is LVP's.`;
    return OUTCOMES[shown.maps[1].outcome] ?? "";
  }

  function lines() {
    const titles = [
      "The model's own map (RGB)",
      `The second map (${part("method").selectedOptions[0].text})`,
      shown.twin ? "Where the pane was" : "True layer 1 (glass)",
      "True layer 2 (behind)",
    ];
    const looks = ["own", "second", "glass", "behind"];
    return titles.map((title, k) => ({ title, look: looks[k], map: shown.maps[k], isTrue: k > 1 }));
  }

  function drawSection() {
    if (shown) mdnbSection(part("section"), shown.points, lines().filter((line) => line.map).reverse());
  }

  function label(context, text, x, y, textAlign = "center") {
    Object.assign(context, { font: "bold 26px sans-serif", lineWidth: 5, lineJoin: "round" });
    Object.assign(context, { textAlign, textBaseline: "middle" });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }

  function drawPictures() {
    const { width, height } = shown.photo;
    const [left, right] = canvases.map((canvas) => {
      const context = Object.assign(canvas, { width, height }).getContext("2d");
      return Object.assign(context, { fillStyle: "white" });
    });
    const edge = (width * part("wipe").value) / 100;
    const [own, second] = shown.maps.slice(0, 2).map((map) => map.picture(index.colours));
    left.drawImage(shown.photo, 0, 0);
    right.drawImage(second, 0, 0, width, height);
    right.drawImage(own, 0, 0, (own.width * edge) / width, own.height, 0, 0, edge, height);
    right.fillRect(edge - 1, 0, 2, height);
    if (edge > 80) label(right, "RGB", 12, 24, "left");
    if (edge < width - 80) label(right, part("method").selectedOptions[0].text, width - 12, 24, "right");
    for (const context of [left, right]) {
      shown.points.forEach(([x, y], end) => {
        label(context, "•", x * width, y * height);
        label(context, "AB"[end], x * width + 18, y * height - 16);
      });
      if (cursor) label(context, "+", cursor[0] * width, cursor[1] * height);
    }
  }

  function written(value, map, digits) {
    if (!Number.isFinite(value)) return "sky";
    return `${value.toPrecision(digits)}${map.kind === "metres" ? " m" : ""}`;
  }

  // At a labelled pair, a map's values and every order are the stored ones.
  function cellsOf({ map, isTrue }, layer) {
    const { points, pair, sign, scene } = shown;
    const read = (point) => {
      if (!map || !point) return "";
      return `${written(map.value(point), map, 3)}${map.isNearEdge(point) ? " (at an edge)" : ""}`;
    };
    const cells = [read(points[0]), read(points[1]), "choose two points", read(cursor)];
    if (pair >= 0 && isTrue) cells[2] = ORDERS[sign * scene.pairs[pair][`layer${layer}`]];
    else if (pair >= 0) {
      const values = map.values[pair].map((value) => written(value, map, 5));
      cells.splice(0, 3, ...(sign > 0 ? values : values.reverse()), ORDERS[sign * map.orders[pair]]);
    } else if (points[1]) cells[2] = map ? ORDERS[map.order(...points)] : "not labelled here";
    return cells;
  }

  function fillTable() {
    part("orders").replaceChildren();
    lines().forEach((line, k) => {
      const row = part("orders").insertRow();
      const [a, b, order, here] = cellsOf(line, k - 1);
      for (const text of [line.title, order, a, b, here]) row.insertCell().textContent = text;
      row.cells[0].className = `key ${line.look}`;
    });
  }

  function place(point, reach) {
    const { size, pairs } = shown.scene;
    const at = point.map((share, axis) => Math.min(Math.floor(share * size[axis]), size[axis] - 1));
    const distance = ([x, y]) => Math.hypot(x - at[0], y - at[1]);
    const ends = pairs.flatMap(({ first, second }) => [first, second]);
    const [nearest] = ends.sort((one, other) => distance(one) - distance(other));
    const pixel = nearest && distance(nearest) <= reach * size[0] ? nearest : at;
    choose(asked().has("a") && !asked().has("b") ? { b: pixel } : { a: pixel, b: null });
  }

  function point(to) {
    cursor = to;
    if (!shown) return;
    drawPictures();
    fillTable();
  }

  function listen(canvas) {
    const under = (event) => [event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight];
    canvas.addEventListener("pointermove", (event) => point(under(event).map(clamp)));
    canvas.addEventListener("click", (event) => {
      point(under(event).map(clamp)); // a finger gives no move before its tap
      place(cursor, SNAP / canvas.clientWidth);
    });
    canvas.addEventListener("focus", () => point(cursor ?? [0.5, 0.5]));
    canvas.addEventListener("keydown", (event) => {
      const [step, far] = [STEPS[event.key], event.shiftKey ? 0.005 : 0.04];
      if (step) point(cursor.map((share, axis) => clamp(share + step[axis] * far)));
      else if (event.key === "Enter" || event.key === " ") place(cursor, 0);
      else return;
      event.preventDefault();
      event.stopPropagation(); // the theme turns pages on the arrow keys
    });
  }

  function start() {
    part("colours").style.background = `linear-gradient(90deg, ${index.colours.map((c) => `rgb(${c})`)})`;
    part("scene").append(...index.scenes.map((name) => new Option(name, name)));
    part("scene").addEventListener("change", () => choose({ scene: part("scene").value, a: null, b: null }));
    for (const name of ["model", "method"]) {
      part(name).append(...index[`${name}s`].map(([value, title]) => new Option(title, value)));
      part(name).addEventListener("change", () => choose({ [name]: part(name).value }));
    }
    part("twin").addEventListener("change", () => choose({ twin: part("twin").checked ? 1 : null }));
    part("wipe").addEventListener("input", drawPictures);
    part("wipe").addEventListener("change", () => choose({ wipe: part("wipe").value }, "replaceState"));
    part("pair").addEventListener("click", () => {
      if (!shown) return;
      const { first, second } = shown.scene.pairs[(shown.pair + 1) % shown.scene.pairs.length];
      choose({ a: first, b: second });
    });
    canvases.forEach(listen);
    addEventListener("popstate", show);
    addEventListener("resize", drawSection);
    show();
  }

  window.mdnbScene = (scene) => scenes.set(scene.name, scene);
  window.mdnbIndex = (data) => (index = data);
  load("index.js")
    .then(() => {
      part("app").hidden = !index.scenes.length;
      if (index.scenes.length) start();
      else part("status").textContent = "This build did not ask for the explorer's scenes.";
    })
    .catch(() => fail("The list of scenes"));
})();
