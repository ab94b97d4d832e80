// Choosing a claim highlights its evidence in the passages.
function chooseClaim(card, position) {
  card.dataset.chosen = position;
  for (const part of card.querySelectorAll("[data-choose]")) {
    const chosen = part.dataset.choose === position;
    part.classList.toggle("chosen", chosen);
    part.querySelector(".claim-head")?.setAttribute("aria-pressed", chosen);
  }
  for (const mark of card.querySelectorAll("[data-evidence]")) {
    mark.classList.toggle("chosen", mark.dataset.evidence.split(" ").includes(position));
  }
  const list = card.querySelector(".passages");
  const first = list.querySelector("mark.chosen");
  const top = first ? first.getBoundingClientRect().top - list.getBoundingClientRect().top : 0;
  if (top < 0 || top > list.clientHeight / 2) list.scrollTop += top - list.clientHeight / 4;
}

document.addEventListener("DOMContentLoaded", () => {
  for (const card of document.querySelectorAll("[data-card]")) {
    card.addEventListener("click", (event) => {
      const part = event.target.closest("[data-choose]");
      if (part) chooseClaim(card, part.dataset.choose);
    });
    const linked = location.hash.match(/^#claim-(\d+)$/);
    const first =
      (linked && card.querySelector(`.claim[data-choose="${linked[1]}"]`)) ??
      card.querySelector(".claim:not(.good)") ??
      card.querySelector(".claim");
    if (first) chooseClaim(card, first.dataset.choose);
  }
});
