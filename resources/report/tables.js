// Makes the tables of results interactive: the reader can choose the baseline and sort by any column.
const figureOf = (cell) => ({ value: +cell.dataset.value, measurements: JSON.parse(cell.dataset.measurements) });

// Rewrites the note in each cell as its difference from this choice under the same conditions.
function compareWith(choice) {
  for (const labelCell of document.querySelectorAll("td[data-choice]")) {
    const table = labelCell.closest("table");
    const hasSameConditions = (base) => base.dataset.conditions === labelCell.dataset.conditions;
    const base = [...table.querySelectorAll(`td[data-choice="${choice}"]`)].find(hasSameConditions);
    for (const cell of labelCell.parentNode.querySelectorAll("td[data-value]")) {
      const other = base?.parentNode.cells[cell.cellIndex];
      const test = JSON.parse(table.rows[0].cells[cell.cellIndex].dataset.test);
      const note = cell.querySelector("small");
      [note.textContent, note.className] =
        !other ? ["no baseline", "muted"]
        : cell === other ? ["baseline", "muted"]
        : "value" in other.dataset ? difference(figureOf(cell), figureOf(other), test)
        : ["", "muted"];
    }
  }
}

// Sorts a table by this heading's column, or reverses the order. Cells without a value go last.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const order = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) =>
    heading.cellIndex === 0
      ? order * a.textContent.localeCompare(b.textContent, undefined, { numeric: true })
      : ("value" in b.dataset) - ("value" in a.dataset) || order * (a.dataset.value - b.dataset.value));
  body.append(...cells.map((cell) => cell.parentNode));
}

document.getElementById("baseline")?.addEventListener("change", (event) => compareWith(event.target.value));
for (const heading of document.querySelectorAll("table:has([data-value]) th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
for (const link of document.querySelectorAll("td a")) {
  link.addEventListener("click", () => document.querySelector(link.hash)?.setAttribute("open", ""));
}
