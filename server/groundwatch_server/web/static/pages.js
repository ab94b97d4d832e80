const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];

/** As ISO 8601 in the reader's zone, without the offset. */
function localTime(date) {
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 19);
}

for (const time of all("time")) {
  time.title = time.dateTime;
  time.textContent = localTime(new Date(time.dateTime)).slice(0, 16).replace("T", " ");
}

for (const shown of all("[data-moment]")) {
  const sent = shown.form.elements[shown.dataset.moment];
  if (sent.value) shown.value = localTime(new Date(sent.value)).slice(0, 16);
  shown.addEventListener("change", () => (sent.value = shown.value && new Date(shown.value).toISOString()));
}

document.querySelector("[data-switch-theme]").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `groundwatch_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  document.dispatchEvent(new Event("themechange"));
});

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-ask]")?.dataset.ask;
  if (question && !confirm(question)) event.preventDefault();
  for (const menu of all(".menu[open]")) menu.open = menu.contains(event.target);
});

if (document.querySelector("[data-wait-for-traces]")) {
  setInterval(async () => (await (await fetch("/api/services")).json()).length && location.reload(), 2000);
}

// A verdict reloads the page, and the reviewer should find it where they left it.
const review = document.getElementById("review");
if (review) {
  const place = `scroll:${location.pathname}`;
  scrollTo(0, Number(sessionStorage.getItem(place) ?? scrollY));
  sessionStorage.removeItem(place);
  review.addEventListener("submit", () => sessionStorage.setItem(place, scrollY));
  // Enter would press the form's first button, which is a verdict.
  review.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    if (!event.isComposing) event.target.blur();
  });
}

function step(by) {
  const claims = all(".claim-head");
  const rows = claims.length ? claims : all("[data-row]");
  const at = rows.findIndex((row) => (claims.length ? row.closest(".chosen") : row === document.activeElement));
  const next = rows[Math.max(0, Math.min(rows.length - 1, at + by))];
  next?.focus();
  if (claims.length) next.click();
}

// Keys go by position, so they work with a Korean layout too.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.activeElement.blur();
    for (const menu of all(".menu[open]")) menu.open = false;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  if (event.code === "KeyJ" || event.code === "KeyK") return step(event.code === "KeyJ" ? 1 : -1);
  const control = all("[data-key]").find((found) => found.dataset.key === event.code && found.offsetParent);
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
