// Opens and closes an event's page as the address changes.
//
// An open event is one step of the browser's history above the table. Close takes that step back,
// so it cannot differ from Back.

/* global addressWith, byId, clearEvent, eventHash, eventPlace, eventsSpelled, isEventPlace */
/* global percentDecoded, readAddress, showAbsence, showEvent */
/* exported followAddress */

/** The PMU and the ID that a place names. */
function namesIn(place) {
  const [, pmu, ...id] = place.split("/");
  return [pmu, id.join("/")].map(percentDecoded);
}

function followAddress(findings, table) {
  const dialog = byId("event");
  const pageTitle = document.title;
  /** How many steps of history lie between here and the table. */
  let depth = 0;
  let opener, shown, isLeaving;

  function leave() {
    if (depth > 0 && !isLeaving) history.go(-depth);
    isLeaving = depth > 0;
  }
  function turnTo(place) {
    history.replaceState(history.state, "", addressWith({ place }));
    follow();
  }
  function open(place) {
    const [name, id] = namesIn(place);
    const pmus = findings.pmus.filter((pmu) => pmu.name === name);
    const event = pmus[0]?.eventsById.get(id) ?? [...eventsSpelled(pmus, id)][0];
    const actions = { leave, listed: table.listed, turnTo: (other) => turnTo(eventPlace(other)) };
    document.title = `${event?.id ?? "No such event"} · ${pageTitle}`;
    shown.unshift(event);
    if (event) showEvent(event, actions);
    else showAbsence(findings.pmus, name, id, actions);
  }
  function close() {
    dialog.close();
    clearEvent();
    document.title = pageTitle;
    const links = [...byId("event-table").querySelectorAll("tbody a")];
    const rows = shown.map((event) => event && links.find(({ hash }) => hash === eventHash(event)));
    const target = opener ?? rows.find(Boolean);
    // Going back to a section clears the focus, as late as the next frame.
    target?.focus();
    requestAnimationFrame(() => document.activeElement === document.body && target?.focus());
  }
  /** A step that is new to the history keeps the view, since links do not hold one. */
  function stamp() {
    const address = readAddress();
    const state = { depth: isEventPlace(address.place) ? depth + 1 : 0 };
    history.replaceState(state, "", addressWith(String(address.view) ? {} : { view: table.view }));
  }
  function follow() {
    if (!history.state) stamp();
    const wasOpen = depth > 0;
    [depth, isLeaving] = [history.state.depth, false];
    table.follow();
    if (!wasOpen) shown = [];
    if (depth > 0) open(readAddress().place);
    else if (wasOpen) close();
    if (depth === 0) opener = undefined;
  }

  document.addEventListener("click", (click) => {
    const link = click.target.closest("a[href^='#event/']");
    if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
    if (dialog.contains(link)) {
      click.preventDefault();
      turnTo(link.hash.slice(1));
    } else if (!link.closest("#event-table")) opener = link;
  });
  dialog.addEventListener("keydown", (press) => {
    if (press.key !== "Escape") return;
    press.preventDefault();
    leave();
  });
  // A phone's back gesture closes a dialog by itself.
  dialog.addEventListener("close", () => dialog.open || leave());
  dialog.addEventListener("click", (click) => {
    const isOnBackdrop = click.target === dialog && click.offsetX < 0;
    if (isOnBackdrop) leave();
  });
  addEventListener("hashchange", follow);

  const { place } = readAddress();
  table.follow();
  // The table has just pushed the later sections down, away from a link that names one.
  byId(isEventPlace(place) ? "events" : place)?.scrollIntoView();
  if (isEventPlace(place) && !history.state) {
    // A link straight to an event has no table beneath it yet.
    history.replaceState({ depth: 0 }, "", addressWith({ place: "events" }));
    history.pushState({ depth: 1 }, "", addressWith({ place }));
  }
  follow();
}
