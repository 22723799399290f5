// Starts the page.

/* global byId, fitMarkup, followAddress, loadFindings, startCommands, startMaps, startTable */

document.addEventListener("keydown", (press) => {
  if (press.key !== "/" || press.target.matches("input") || byId("event").open) return;
  press.preventDefault();
  byId("search").focus();
});

async function start() {
  startCommands();
  fitMarkup(document.querySelector("main"));
  const findings = await loadFindings();
  followAddress(findings, startTable(findings));
  startMaps(findings);
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  // A browser that is too old gets the page as it is without scripts. That markup is the template's.
  for (const part of document.querySelectorAll(".scripted")) part.hidden = true;
  byId("plain-events").insertAdjacentHTML("afterend", byId("plain-events").textContent);
  throw error;
});
