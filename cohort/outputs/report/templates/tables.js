// A search box filters the table after it. A heading sorts its table, with empty cells last.
for (const box of document.querySelectorAll("input[type=search]")) {
  const rows = [...box.nextElementSibling.querySelector("tbody").rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    rows.forEach((row, n) => (row.hidden = !words.every((word) => texts[n].includes(word))));
  });
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = heading.classList.contains("n") ? (a, b) => a - b : naturally;
    const body = heading.closest("table").tBodies[0];
    const keyed = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    keyed.sort(([a], [b]) => (a && b ? sign * compare(a, b) : !a - !b));
    body.replaceChildren();
    for (const [, row] of keyed) body.append(row);
  });
}
