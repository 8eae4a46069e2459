"use strict";

// Tables of scores sort by any column, within each dataset. Figures enlarge on a tap.
(() => {
  function sortBy(heading) {
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const cell of heading.parentNode.cells) cell.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    for (const block of heading.closest("table").tBodies) {
      const rows = [...block.rows].slice(1).sort((first, second) => {
        const [a, b] = [text(first), text(second)];
        if (!a || !b) return !a - !b; // blanks stay last
        return sign * (parseFloat(a) - parseFloat(b) || a.localeCompare(b));
      });
      block.append(...rows);
    }
  }

  for (const heading of document.querySelectorAll(".cell_output .mdnb-table thead tr:last-child th")) {
    const button = Object.assign(document.createElement("button"), { title: "Sort by this column" });
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading));
    heading.append(button);
  }

  function enlarge(image) {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
    const close = Object.assign(document.createElement("button"), { textContent: "Close" });
    dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.appendChild(dialog).showModal();
  }

  for (const image of document.querySelectorAll(".cell_output figure:not(.mdnb-wipe) img")) {
    const button = Object.assign(document.createElement("button"), { className: "enlarge" });
    button.addEventListener("click", () => enlarge(image));
    image.replaceWith(button);
    button.append(image, Object.assign(document.createElement("span"), { textContent: "Tap to enlarge" }));
  }

  for (const entry of document.querySelectorAll(".citation-list > .citation")) entry.role = "listitem";

  // The theme leaves some boxes that scroll out of the keyboard's reach.
  for (const box of document.querySelectorAll(".bd-article pre, .pst-scrollable-table-container")) {
    box.tabIndex = 0;
  }
})();
