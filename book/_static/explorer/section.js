"use strict";

// Draw the depths along the line through two points, seen from above: far is at the top.
function mdnbSection(svg, [a, b], lines) {
  const [width, height, left, bottom, top] = [svg.clientWidth, 230, 46, 208, 10];
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren();
  if (!b) return;
  function add(tag, attributes, text = "") {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    svg.appendChild(element).textContent = text;
  }

  // A is at 0 and B at 1. The line runs on a little past both, while it is in the picture.
  const pointAt = (along) => a.map((start, axis) => start + along * (b[axis] - start));
  const places = Array.from({ length: 201 }, (_, step) => step / 100 - 0.5).filter((along) =>
    pointAt(along).every((share) => share >= 0 && share <= 1),
  );
  const x = (along) => left + ((width - left - 10) * (along - places[0])) / (places.at(-1) - places[0]);

  // With true layers, each map is fitted to them off the glass, and all share an axis in metres.
  const inMetres = lines.every(({ map, isTrue }) => isTrue || map.fit);
  const curves = lines.map(({ map, isTrue }) => {
    const [scale, shift] = isTrue || !inMetres ? [1, 0] : map.fit;
    const disparities = places.map((along) => scale * map.at(pointAt(along)) + shift);
    return inMetres ? disparities : disparities.map((each) => map.nearness(each));
  });
  const nearest = inMetres ? 1.1 * Math.max(...curves.flat()) : 1;
  const y = (disparity) => top + ((bottom - top) * Math.max(disparity, 0)) / nearest;

  const metres = [0.5, 1, 2, 4, 10].filter((each) => 1 / each < nearest);
  const ticks = inMetres ? metres.map((each) => [1 / each, `${each} m`]) : [[1, "near"]];
  for (const [disparity, text] of [[0, "far"], ...ticks]) {
    if (disparity && y(disparity) < top + 14) continue;
    add("line", { class: "rule", x1: left, x2: width, y1: y(disparity), y2: y(disparity) });
    add("text", { x: left - 6, y: y(disparity) + 4, "text-anchor": "end" }, text);
  }
  for (const along of [0, 1]) {
    add("line", { class: "rule", x1: x(along), x2: x(along), y1: top, y2: bottom });
    add("text", { x: x(along), y: height - 5, "text-anchor": "middle" }, "AB"[along]);
  }
  lines.forEach(({ look }, index) => {
    const points = places.map((along, step) => [x(along), y(curves[index][step])]);
    add("polyline", { class: look, points: points.join(" ") });
  });
}
