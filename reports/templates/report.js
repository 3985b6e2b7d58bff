// Sorts and filters the tables. The page reads the same without it.
"use strict";

const UNITS = {
  ns: 1e-9, us: 1e-6, ms: 1e-3, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12, PB: 1e15, EB: 1e18,
};
const FEWEST_ROWS_TO_FILTER = 4;

function numberIn(cell) {
  const found = /^(\d[\d.]*(?:e[+-]?\d+)?) ?([a-zA-Z]*)/.exec(cell.textContent);
  return found ? Number(found[1]) * (UNITS[found[2]] || 1) : NaN;
}

// Cells with no number come last in either direction.
function order(a, b, direction) {
  if (!a.classList.contains("number")) {
    return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  }
  const [x, y] = [numberIn(a), numberIn(b)];
  return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y);
}

// Rows stay under their heading.
function groupsOf(body) {
  const groups = [{ heading: null, rows: [] }];
  for (const row of body.rows) {
    if (row.classList.contains("heading")) {
      groups.push({ heading: row, rows: [] });
    } else {
      groups[groups.length - 1].rows.push(row);
    }
  }
  return groups;
}

function makeSortable(table, groups) {
  const titles = [...table.tHead.lastElementChild.cells];
  titles.forEach((title, column) => {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => {
      const direction = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      titles.forEach((other) => other.removeAttribute("aria-sort"));
      title.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      for (const { heading, rows } of groups) {
        rows.sort((a, b) => order(a.cells[column], b.cells[column], direction));
        table.tBodies[0].append(...(heading ? [heading] : []), ...rows);
      }
    });
  });
}

function makeFilterable(table, groups) {
  const field = document.createElement("input");
  field.type = "search";
  field.placeholder = "Filter rows";
  field.setAttribute("aria-label", "Filter rows");
  table.parentElement.before(field);
  field.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/);
    for (const { heading, rows } of groups) {
      // A heading's legend, after its colon, would match nearly every word.
      const topic = heading ? heading.textContent.split(": ")[0] : "";
      for (const row of rows) {
        const text = [topic, ...[...row.cells].map((cell) => cell.textContent)].join(" ");
        row.hidden = !words.every((word) => text.toLowerCase().includes(word));
      }
      if (heading) {
        heading.hidden = rows.every((row) => row.hidden);
      }
    }
  });
}

for (const table of document.querySelectorAll("table")) {
  const groups = groupsOf(table.tBodies[0]);
  makeSortable(table, groups);
  const isOpening = table.parentElement.matches("header + *");
  if (table.tBodies[0].rows.length >= FEWEST_ROWS_TO_FILTER && !isOpening) {
    makeFilterable(table, groups);
  }
}

addEventListener("beforeprint", () => {
  document.querySelectorAll("details").forEach((fold) => { fold.open = true; });
});
