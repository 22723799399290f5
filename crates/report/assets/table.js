// The table of events. What it shows follows from the view in the page's address.

/* global addressWith, byId, code, element, eventHash, eventLink, filterEvents, grouped */
/* global labelCells, pager, percent, readAddress, topicOf, verdictBadge */
/* exported startTable */

const PAGE_ROWS = 25;
/** A table this short is not worth splitting. */
const SINGLE_PAGE_ROWS = 60;
const USUAL_ORDER = "verdict";
/** The control that sets each part of a view. */
const CONTROLS = {
  q: "search",
  verdict: "verdict-filter",
  topic: "topic-filter",
  lead: "lead-filter",
  pmu: "pmu-filter",
};

function eventColumns(findings) {
  const any = (has) => findings.pmus.some((pmu) => pmu.events.some(has));
  const small = (text, attributes = {}) => text && element("small", attributes, text);
  const folded = (event) => event.folded && `${grouped(event.folded.length)} folded under it`;
  const column = (title, key, cell = key) => ({ title, key, cell });
  const numbers = (title, key, format) => ({
    ...column(title, key, (event) => key(event) !== undefined && format(key(event))),
    kind: "number",
  });
  const published = ({ published: [name, outcome] = [] }) => [
    name && code(name),
    small(outcome, { class: outcome === "contradicted" && "bad", title: findings.outcomes[outcome] }),
  ];
  const columns = [
    column("Event", (event) => event.place, (event) => [eventLink(event), small(folded(event))]),
    findings.pmus.length > 1 && column("PMU", (event) => event.pmu.name),
    column("Verdict", (event) => event.rank, (event) => verdictBadge(event.verdict)),
    column("Topic", topicOf),
    column(
      "Formula",
      (event) => event.formula,
      (event) => [event.formula && code(event.formula), small(event.meaning)],
    ),
    any((event) => event.lead) &&
      column("Leads", (event) => event.lead, (event) => small(event.lead)),
    any((event) => event.published) &&
      column("Published as", (event) => event.published?.[0] || undefined, published),
    numbers("Agreement", (event) => event.agreement ?? undefined, percent),
    numbers("Workloads", (event) => event.workloads || undefined, grouped),
    numbers("Cluster", (event) => event.cluster, String),
  ];
  return columns.filter(Boolean).map((it) => ({ ...it, name: it.title.split(" ")[0].toLowerCase() }));
}

/** Empty cells go last in either direction. */
function sortEvents(events, key, direction) {
  const order = (a, b) => {
    if (a === b) return 0;
    if (a === undefined || b === undefined) return a === undefined ? 1 : -1;
    return a < b ? -direction : direction;
  };
  return events.toSorted((a, b) => order(key(a), key(b)));
}

function viewOfControls() {
  const view = new URLSearchParams();
  for (const [name, id] of Object.entries(CONTROLS)) {
    if (byId(id).value) view.set(name, byId(id).value);
  }
  if (byId("show-folded").checked) view.set("folded", "shown");
  const order = readAddress().view.get("sort");
  if (order) view.set("sort", order);
  return view;
}

function setControls(view) {
  for (const [name, id] of Object.entries(CONTROLS)) {
    const [control, value] = [byId(id), view.get(name) ?? ""];
    if (control.value !== value) control.value = value;
    // A link from another run may name a choice that this one lacks, and it must still show.
    if (control.selectedIndex === -1) control.add(new Option(value, value, false, true));
  }
  byId("show-folded").checked = view.has("folded");
}

function offerChoices(events) {
  const leads = [...new Set(events.flatMap((event) => event.leads ?? []))].sort();
  for (const lead of leads) byId("lead-filter").add(new Option(lead, lead));
  byId("lead-filter").hidden = !leads.length;
  byId("show-folded").parentElement.hidden = !events.some((event) => event.basis);
}

function eventRow(columns, event) {
  const open = (click) => {
    if (!click.target.closest("a") && getSelection().isCollapsed) location.hash = eventHash(event);
  };
  const cell = ({ cell, kind }, index) =>
    element(index ? "td" : "th", { class: kind, scope: !index && "row" }, cell(event));
  return element("tr", { onclick: open }, columns.map(cell));
}

/** Returns the table. Its `follow` makes its `view` the address's, and `listed` that view's events. */
function startTable(findings) {
  const all = findings.pmus.flatMap((pmu) => pmu.events);
  const columns = eventColumns(findings);
  const host = byId("event-table");
  const pageRows = all.length > SINGLE_PAGE_ROWS ? PAGE_ROWS : SINGLE_PAGE_ROWS;
  const table = { view: undefined, listed: [], follow };
  let shownOrder, sorted;

  function sort(order) {
    const isDescending = order.startsWith("-");
    const named = (name) => columns.find((column) => column.name === name);
    const chosen = named(order.slice(Number(isDescending))) ?? named(USUAL_ORDER);
    for (const column of columns) column.header.removeAttribute("aria-sort");
    chosen.header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    [shownOrder, sorted] = [order, sortEvents(all, chosen.key, isDescending ? -1 : 1)];
  }
  function follow() {
    const { view } = readAddress();
    if (String(view) === table.view?.toString()) return;
    table.view = view;
    setControls(view);
    const order = view.get("sort") ?? USUAL_ORDER;
    if (order !== shownOrder) sort(order);
    table.listed = filterEvents(findings.pmus, sorted, view);
    setTotal(table.listed.length, Number(view.get("page")) - 1);
  }
  function show(view) {
    history.replaceState(history.state, "", addressWith({ place: "events", view }));
    follow();
  }
  function showWith(name, value) {
    const view = viewOfControls();
    view.set(name, value);
    show(view);
  }
  const showRows = (start, end) => {
    const rows = table.listed.slice(start, end).map((event) => eventRow(columns, event));
    host.tBodies[0].replaceChildren(...rows);
    labelCells(host);
  };
  const turnTo = (page) => showWith("page", page + 1);
  const setTotal = pager(byId("event-pager"), pageRows, "events", showRows, turnTo);

  for (const column of columns) {
    const isAscending = () => column.header.getAttribute("aria-sort") === "ascending";
    const onclick = () => showWith("sort", `${isAscending() ? "-" : ""}${column.name}`);
    const button = element("button", { type: "button", onclick }, column.title);
    column.header = element("th", { class: column.kind, scope: "col" }, button);
  }
  host.tHead.replaceChildren(element("tr", {}, columns.map((column) => column.header)));
  offerChoices(all);
  byId("filters").addEventListener("input", () => show(viewOfControls()));
  byId("filters").addEventListener("submit", (submit) => submit.preventDefault());
  byId("search").addEventListener("keydown", (press) => {
    if (press.key !== "Enter" || !table.listed.length) return;
    press.preventDefault();
    location.hash = eventHash(table.listed[0]);
  });
  for (const link of document.querySelectorAll(".totals a")) {
    const view = new URLSearchParams({ ...link.dataset, folded: "shown" });
    if (findings.pmus.length < 2) view.delete("pmu");
    link.addEventListener("click", () => show(view));
  }
  return table;
}
