(() => {
  const panel = document.getElementById("tasks");
  const body = panel.querySelector("tbody");
  const rows = [...body.rows];
  const [search, onlyDiffering] = panel.querySelectorAll("input");
  const headings = [...panel.querySelectorAll("thead th")];
  const natural = new Intl.Collator("en", { numeric: true });

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) {
      const matches = [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
      row.hidden = !matches || (onlyDiffering.checked && Number(row.dataset.gap) === 0);
    }
    panel.querySelector("output").textContent = `${rows.filter((row) => !row.hidden).length} shown`;
  }

  function compare(a, b) {
    if ("order" in a.dataset) return a.dataset.order - b.dataset.order;
    return natural.compare(a.textContent, b.textContent);
  }

  function sortBy(heading, column) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...[...rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(heading, column)));
  panel.addEventListener("input", filter);
  filter();
})();
