"use strict";

const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function sortTable(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, text: cell.textContent, number: Number(cell.dataset.key), missing: cell.textContent === "–" };
  });
  const compare = (a, b) => (Number.isNaN(a.number + b.number) ? byText(a.text, b.text) : a.number - b.number);
  keyed.sort((a, b) => a.missing - b.missing || sign * compare(a, b));
  body.append(...keyed.map((item) => item.row));
}

function filterTable(box) {
  const words = box.value.toLowerCase().split(/\s+/);
  for (const row of box.parentElement.querySelector("tbody").rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
}

function openPicture(image) {
  const name = image.parentElement.dataset.name;
  const option = [...document.querySelectorAll("select[name=view] option")].find((item) => item.value === name);
  if (option) {
    option.selected = true;
    option.parentElement.dispatchEvent(new Event("change"));
    option.closest("details")?.setAttribute("open", "");
    option.closest(".viewer").scrollIntoView({ behavior: "smooth", block: "center" });
    return;
  }
  const dialog = document.getElementById("enlarged");
  Object.assign(dialog.firstElementChild, { src: image.src, alt: image.alt });
  dialog.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
  dialog.showModal();
}

function markCurrentSection() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.findLast((link) => document.querySelector(link.hash).getBoundingClientRect().top < 160);
  for (const link of links) link.classList.toggle("current", link === current);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("th")) sortTable(target.closest("th"));
  else if (target.closest("dialog")) target.closest("dialog").close();
  else if (target.matches("figure img")) openPicture(target);
  else if (target.matches("nav a")) document.querySelector(`section${target.hash} > details`)?.setAttribute("open", "");
});
document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("img") && openPicture(target));
document.addEventListener("input", ({ target }) => target.matches(".table input") && filterTable(target));
document.addEventListener("scroll", markCurrentSection, { passive: true });
markCurrentSection();
