// Starts the page.

document.addEventListener("click", ({ target }) => target.matches(".copy") && copy(target));
document.addEventListener("keydown", (press) => {
  if (press.key !== "/" || press.target.matches("input") || byId("event").open) return;
  press.preventDefault();
  byId("search").focus();
});

try {
  const findings = await loadFindings();
  startTable(findings);
  startEventPages(findings);
  startMaps(findings);
  // The table has just pushed the later sections down, away from a link that names one.
  if (!byId("event").open) byId(location.hash.slice(1))?.scrollIntoView();
  document.body.dataset.ready = "true";
} catch (error) {
  // A browser that is too old gets the page as it is without scripts. That markup is the template's.
  for (const part of document.querySelectorAll(".scripted")) part.hidden = true;
  byId("plain-events").insertAdjacentHTML("afterend", byId("plain-events").textContent);
  throw error;
}
