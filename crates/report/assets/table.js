// The table of events: search, filters, sorting and pages.

const PAGE_ROWS = 25;
/** A table this short is not worth splitting. */
const SINGLE_PAGE_ROWS = 60;

/** The events that the filters let through, in the table's order. */
let listedEvents = [];

function eventColumns(findings) {
  const subtitle = (event) => event.folded && `${grouped(event.folded.length)} folded under it`;
  const columns = [
    {
      title: "Event",
      key: (event) => event.place,
      cell: (event) => [eventLink(event), element("small", {}, subtitle(event))],
    },
    findings.pmus.length > 1 && {
      title: "PMU",
      key: (event) => event.pmu.index,
      cell: (event) => event.pmu.name,
    },
    { title: "Verdict", key: (event) => event.rank, cell: (event) => verdictBadge(event.verdict) },
    { title: "Topic", key: (event) => event.topic, cell: (event) => event.topic },
    {
      title: "Formula",
      key: (event) => event.formula,
      cell: (event) => [code(event.formula), element("small", {}, event.lead ?? event.meaning)],
    },
    findings.pmus.some((pmu) => pmu.events.some((event) => event.published)) && {
      title: "Published as",
      key: (event) => event.published?.[0] || undefined,
      cell: ({ published: [name, outcome] = [] }) => [
        code(name),
        element("small", { class: outcome === "contradicted" && "bad" }, outcome),
      ],
    },
    numberColumn("Agreement", (event) => event.agreement, percent),
    numberColumn("Workloads", (event) => event.workloads || undefined, grouped),
    numberColumn("Cluster", (event) => event.cluster, String),
  ];
  return columns.filter(Boolean);
}

function numberColumn(title, key, format) {
  const cell = (event) => (key(event) ?? null) !== null && format(key(event));
  return { title, key, cell, kind: "number" };
}

function searchText(event) {
  if (event.text === undefined) {
    const note = event.facts?.find(([name]) => name === "Note")?.[1];
    const parts = [event.id, event.verdict, event.formula, event.meaning, event.published, note];
    parts.push(event.topic, event.lead);
    event.text = parts.flat().join(" ").toLowerCase();
  }
  return event.text;
}

function filterEvents(all) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [verdict, pmu] = [byId("verdict-filter").value, byId("pmu-filter").value];
  const topic = byId("topic-filter").value;
  // Someone who searches for an ID must find it, folded or not.
  const isAskedFor = (event) => words.includes(event.id.toLowerCase());
  const isNamed = (event) => event.published?.[0] && words.length > 0;
  const showsFolded = byId("show-folded").checked;
  const matches = all.filter(
    (event) =>
      (!verdict || event.verdict === verdict) &&
      (!topic || event.topic === topic) &&
      (!pmu || event.pmu.name === pmu) &&
      words.every((word) => searchText(event).includes(word)) &&
      (!event.basis || showsFolded || isAskedFor(event) || isNamed(event)),
  );
  return [...matches.filter(isAskedFor), ...matches.filter((event) => !isAskedFor(event))];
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

function startTable(findings) {
  const all = findings.pmus.flatMap((pmu) => pmu.events);
  const columns = eventColumns(findings);
  const { tHead, tBodies } = byId("event-table");
  const row = (event) => {
    const open = (click) => {
      if (!click.target.closest("a") && getSelection().isCollapsed)
        location.hash = eventHash(event);
    };
    const cell = ({ cell, kind }, index) =>
      element(index ? "td" : "th", { class: kind, scope: !index && "row" }, cell(event));
    return element("tr", { onclick: open }, columns.map(cell));
  };
  const pageRows = all.length > SINGLE_PAGE_ROWS ? PAGE_ROWS : SINGLE_PAGE_ROWS;
  const setTotal = pager(byId("event-pager"), pageRows, "events", (start, end) =>
    tBodies[0].replaceChildren(...listedEvents.slice(start, end).map(row)),
  );

  let sorted;
  function refresh() {
    listedEvents = filterEvents(sorted);
    setTotal(listedEvents.length);
  }
  function sortBy(column) {
    const isAscending = column.header.getAttribute("aria-sort") !== "ascending";
    for (const other of columns) other.header.removeAttribute("aria-sort");
    column.header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    sorted = sortEvents(all, column.key, isAscending ? 1 : -1);
    refresh();
  }
  for (const column of columns) {
    const button = element(
      "button",
      { type: "button", onclick: () => sortBy(column) },
      column.title,
    );
    column.header = element("th", { class: column.kind, scope: "col" }, button);
  }
  tHead.replaceChildren(
    element(
      "tr",
      {},
      columns.map((column) => column.header),
    ),
  );
  byId("show-folded").parentElement.hidden = !all.some((event) => event.basis);
  byId("filters").addEventListener("input", refresh);
  byId("filters").addEventListener("submit", (submit) => submit.preventDefault());
  byId("search").addEventListener("keydown", (press) => {
    if (press.key !== "Enter" || !listedEvents.length) return;
    press.preventDefault();
    location.hash = eventHash(listedEvents[0]);
  });
  for (const link of document.querySelectorAll(".totals a")) {
    link.addEventListener("click", () => {
      byId("search").value = "";
      byId("verdict-filter").value = link.dataset.verdict;
      byId("topic-filter").value = "";
      byId("pmu-filter").value = link.dataset.pmu;
      byId("show-folded").checked = true;
      refresh();
    });
  }
  sortBy(columns.find((column) => column.title === "Verdict"));
}
