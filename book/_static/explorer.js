"use strict";

// Data arrives as scripts that call mdnbIndex and mdnbScene: a file:// page may not fetch.
(() => {
  const folder = document.currentScript.src.replace(/\.js(\?.*)?$/, "/");
  const part = (name) => document.getElementById(`explorer-${name}`);
  const views = [part("photo"), part("depth")];
  const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  // Points are shares of the width and height. `pair` is the labelled pair on show, if any.
  let colours, scene, photo, points, pair;
  let cursor = [0.5, 0.5];
  let pairsShown = 0;

  function decoded(grid) {
    const bytes = Uint8Array.from(atob(grid.levels), (letter) => letter.charCodeAt(0));
    return { ...grid, levels: new Uint16Array(bytes.buffer) };
  }

  function painted({ width, height, levels, range: [low, high] }) {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const image = new ImageData(width, height);
    levels.forEach((level, index) => {
      const shade = Math.round(255 * clamp((level - low) / (high - low || 1), 0, 1));
      image.data.set([...colours[shade], 255], 4 * index);
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  function order({ width, height, levels }) {
    const cell = (share, count) => Math.min(Math.floor(share * count), count - 1);
    const [a, b] = points.map(([x, y]) => levels[cell(y, height) * width + cell(x, width)]);
    return Math.sign(a - b);
  }

  function label(context, text, x, y) {
    Object.assign(context, { font: "bold 26px sans-serif", lineWidth: 5, lineJoin: "round" });
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }

  function drawViews(maps) {
    const { width, height } = photo;
    const [left, right] = views.map((view) => {
      const context = Object.assign(view, { width, height }).getContext("2d");
      return Object.assign(context, { fillStyle: "white" });
    });
    const edge = (width * part("wipe").value) / 100;
    const [rgb, lvp] = maps.map((map) => (map.picture ??= painted(map)));
    left.drawImage(photo, 0, 0);
    right.drawImage(lvp, 0, 0, width, height);
    right.drawImage(rgb, 0, 0, (rgb.width * edge) / width, rgb.height, 0, 0, edge, height);
    right.fillRect(edge - 1, 0, 2, height);
    if (edge > 80) label(right, "RGB", 42, 24);
    if (edge < width - 80) label(right, "LVP", width - 42, 24);
    for (const context of [left, right]) {
      points.forEach(([x, y], index) => {
        label(context, "•", x * width, y * height);
        label(context, "AB"[index], x * width + 18, y * height - 16);
      });
      if (context.canvas.matches(":focus-visible")) {
        label(context, "+", cursor[0] * width, cursor[1] * height);
      }
    }
  }

  function listOrders(maps) {
    const words = { 1: "A is nearer", 0: "a tie", "-1": "B is nearer" };
    const read = (grid) => (grid ? words[order(grid)] : "not labelled here");
    const truth = (k) => (pair ? words[pair[`layer${k + 1}`]] : read(scene.truth[k]));
    const lines = {
      "Depth from RGB": () => read(maps[0]),
      "Depth from LVP": () => read(maps[1]),
      "True layer 1 (glass)": () => truth(0),
      "True layer 2 (behind)": () => truth(1),
    };
    part("orders").replaceChildren();
    for (const [title, answer] of Object.entries(lines)) {
      const row = part("orders").insertRow();
      row.insertCell().textContent = title;
      row.insertCell().textContent = points.length === 2 ? answer() : "choose point B";
    }
  }

  function draw(ordersToo = true) {
    if (!scene) return;
    const maps = scene.maps[part("model").selectedIndex];
    drawViews(maps);
    if (ordersToo) listOrders(maps);
  }

  function place(point) {
    points = points.length === 1 ? [points[0], point] : [point];
    pair = null;
    draw();
  }

  function showNextPair() {
    pair = scene.pairs[pairsShown++ % scene.pairs.length] ?? null;
    const ends = pair ? [pair.first, pair.second] : [];
    points = ends.map((at) => at.map((v, k) => (v + 0.5) / scene.size[k]));
    part("pair").disabled = !pair;
    draw();
  }

  function loadScene() {
    const script = document.createElement("script");
    script.src = `${folder}scene-${part("scene").selectedIndex}.js`;
    script.onload = () => script.remove();
    document.head.append(script);
  }

  function onKey(event) {
    const step = STEPS[event.key];
    if (step) {
      cursor = cursor.map((v, k) => clamp(v + step[k] * (event.shiftKey ? 0.005 : 0.04), 0, 1));
      draw(false);
    } else if (event.key === "Enter" || event.key === " ") place(cursor);
    else return;
    event.preventDefault();
    event.stopPropagation(); // the theme turns pages on the arrow keys
  }

  window.mdnbScene = async (data) => {
    const image = Object.assign(new Image(), { src: data.photo });
    await image.decode();
    if (data.number !== part("scene").selectedIndex) return; // a later choice overtook it
    photo = image;
    scene = { ...data, truth: data.truth.map(decoded), maps: data.maps.map((m) => m.map(decoded)) };
    // Start on a pair that the two layers disagree about.
    pairsShown = Math.max(0, scene.pairs.findIndex((each) => each.layer1 !== each.layer2));
    showNextPair();
    part("app").dataset.scene = part("scene").value;
  };

  window.mdnbIndex = (index) => {
    mdnbLeaderboard(document.getElementById("ranking"), index.columns, index.leaderboard);
    if (!index.scenes.length) {
      part("app").hidden = true;
      part("empty").hidden = false;
      return;
    }
    colours = index.colours;
    part("colours").style.background = `linear-gradient(90deg, ${colours.map((c) => `rgb(${c})`)})`;
    part("scene").append(...index.scenes.map((name) => new Option(name)));
    part("model").append(...index.models.map((name) => new Option(name)));
    part("scene").selectedIndex = index.first;
    part("scene").addEventListener("change", loadScene);
    part("model").addEventListener("change", () => draw());
    part("wipe").addEventListener("input", () => draw(false));
    part("pair").addEventListener("click", showNextPair);
    for (const view of views) {
      view.addEventListener("click", ({ offsetX, offsetY }) => {
        place([offsetX / view.clientWidth, offsetY / view.clientHeight].map((v) => clamp(v, 0, 1)));
      });
      view.addEventListener("keydown", onKey);
      for (const name of ["focus", "blur"]) view.addEventListener(name, () => draw(false));
    }
    loadScene();
  };
})();
