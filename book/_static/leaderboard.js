"use strict";

function mdnbLeaderboard(table, columns, entries) {
  const text = ([value, low, high]) => {
    if (value === null) return "";
    return value.toFixed(1) + (low === null ? "" : ` [${low.toFixed(1)}, ${high.toFixed(1)}]`);
  };
  const head = table.createTHead().insertRow();
  const body = table.createTBody();
  const rows = entries.map(({ model, origin, cells }) => {
    const element = body.insertRow();
    element.className = origin.startsWith("Measured") ? "measured" : "published";
    for (const each of [model, origin, ...cells.map(text)]) element.insertCell().textContent = each;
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
