"use strict";

function mdnbLeaderboard(table, columns, entries) {
  function addScore(row, [value, low, high, blind]) {
    const cell = Object.assign(row.insertCell(), { textContent: value?.toFixed(1) ?? "" });
    if (low === null) return;
    const interval = cell.appendChild(document.createElement("small"));
    interval.textContent = `[${low.toFixed(1)}, ${high.toFixed(1)}]`;
    const baseline = cell.appendChild(document.createElement("small"));
    Object.assign(baseline, { className: "blind", textContent: `blind ${blind.toFixed(1)}` });
  }

  const head = table.createTHead().insertRow();
  const body = table.createTBody();
  const rows = entries.map(({ model, origin, cells }) => {
    const element = body.insertRow();
    element.className = origin.startsWith("Measured") ? "measured" : "published";
    for (const text of [model, origin]) element.insertCell().textContent = text;
    for (const cell of cells) addScore(element, cell);
    return { element, keys: [model, origin, ...cells.map(([value]) => value)] };
  });

  function sortBy(column) {
    const heading = head.cells[column];
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const cell of head.cells) cell.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((first, second) => {
      const [a, b] = [first.keys[column], second.keys[column]];
      if (a === null || b === null) return (a === null) - (b === null); // blanks stay last
      return sign * ((a > b) - (a < b));
    });
    body.append(...rows.map((row) => row.element));
  }

  ["Model", "Source", ...columns].forEach((title, column) => {
    const button = Object.assign(document.createElement("button"), { textContent: title });
    button.addEventListener("click", () => sortBy(column));
    head.appendChild(document.createElement("th")).append(button);
  });
}
