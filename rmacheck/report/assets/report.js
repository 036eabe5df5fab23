"use strict";
const findings = [...document.querySelectorAll(".finding")];
const filters = document.getElementById("filters");

if (filters) {
  const search = filters.querySelector("input");
  const menus = [...filters.querySelectorAll("select")];
  const button = filters.querySelector("button");
  const shown = () => findings.filter((finding) => !finding.hidden);
  const areAllOpen = () => shown().every((finding) => finding.open);
  const relabel = () => (button.textContent = areAllOpen() ? "Fold all" : "Unfold all");
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const finding of findings) {
      const text = finding.querySelector("summary").textContent.toLowerCase();
      finding.hidden =
        !words.every((word) => text.includes(word)) ||
        !menus.every((menu) => !menu.value || menu.value === finding.dataset[menu.name]);
    }
    filters.querySelector("output").textContent = `${shown().length} of ${findings.length}`;
    relabel();
  };
  filters.addEventListener("input", filter);
  button.addEventListener("click", () => {
    const open = !areAllOpen();
    for (const finding of shown()) finding.open = open;
  });
  document.addEventListener("toggle", () => requestAnimationFrame(relabel), true);
  filters.hidden = false;
  filter();
}

// Pointing at a step lights its source line, and the other way round.
document.addEventListener("mouseover", (event) => {
  for (const node of document.querySelectorAll(".lit")) node.classList.remove("lit");
  const node = event.target.closest("svg a, .line[id]");
  const id = node && (node.id || node.getAttribute("href").slice(1));
  for (const each of id ? document.querySelectorAll(`#${id}, svg a[href="#${id}"]`) : []) each.classList.add("lit");
});

const unfoldLinked = () => document.getElementById(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
addEventListener("hashchange", unfoldLinked);
unfoldLinked();
