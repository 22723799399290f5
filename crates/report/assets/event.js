// One event's page, at `#event/PMU/ID`.

const LINKED_EVENTS = 40;

function eventAt(findings, hash) {
  const [kind, pmu, id] = hash.slice(1).split("/");
  if (kind !== "event" || id === undefined) return undefined;
  try {
    const named = findings.pmus.find(({ name }) => name === decodeURIComponent(pmu));
    return named?.eventsById.get(decodeURIComponent(id));
  } catch {
    return undefined; // A link that was cut in the middle of an escape names no event.
  }
}

function eventLinks(events) {
  if (!events?.length) return undefined;
  const more = events.length - LINKED_EVENTS;
  const links = events.slice(0, LINKED_EVENTS).map(eventLink);
  return element("span", { class: "links" }, links, more > 0 && `and ${grouped(more)} more`);
}

function factList(event) {
  const { pmu } = event;
  const aliases = pmu.clusters.get(event.cluster)?.filter((other) => other !== event);
  const facts = [
    ["Formula", event.formula && code(event.formula)],
    ...(event.facts ?? []),
    ["Folded under", eventLinks(event.basis?.map((id) => pmu.eventsById.get(id)).filter(Boolean))],
    ["Aliases", eventLinks(aliases)],
    ["Masks built on it", eventLinks(event.folded)],
    ["Count it", event.command && commandBox(event.command)],
  ].filter(([, value]) => value);
  const pair = ([name, value]) => [element("dt", {}, name), element("dd", {}, value)];
  const list = element("dl", { class: "facts" }, facts.flatMap(pair));
  return facts.length > 0 && element("div", { class: "card" }, list);
}

function toolbar(event) {
  const place = listedEvents.indexOf(event);
  const step = (text, to) => {
    const target = place < 0 ? undefined : listedEvents[to];
    const onclick = () => location.replace(eventHash(target));
    return element(
      "button",
      { type: "button", id: `event-${text}`, disabled: !target, onclick },
      text,
    );
  };
  const kind = event.pmu.origin.startsWith("simulated") ? "origin simulated" : "origin";
  const origin = element("span", { class: kind }, event.pmu.origin);
  return element(
    "div",
    { class: "toolbar" },
    element("span", {}, verdictBadge(event.verdict), `${event.pmu.name} `, origin),
    step("Previous", place - 1),
    step("Next", place + 1),
    element("button", { type: "button", onclick: () => byId("event").close() }, "Close"),
  );
}

function rivalTable(event, response) {
  if (!event.rivals) return undefined;
  const row = ([formula, workload, predicted]) =>
    workload === null
      ? [code(formula), "nothing: it fits as well", "", ""]
      : [
          code(formula),
          code(event.pmu.workloads[workload].name),
          count(predicted),
          count(response.measured[workload]),
        ];
  const columns = [["Rival"], ["Ruled out by"], ["It predicts", "number"], ["Measured", "number"]];
  const title = element("h3", {}, "Formulas that came close");
  return element("div", { class: "card" }, title, table(columns, event.rivals.map(row)));
}

/** The numbers behind the charts, for those who cannot see them or want to search them. */
function countTable(event, { measured, spread, predicted, precision }) {
  const within = `within ${count(precision * 100)}%`;
  const summary = element(
    "summary",
    {},
    `Counts on every workload, to three digits (stored ${within})`,
  );
  const details = element("details", { class: "card" }, summary);
  const numbers = (at) => [measured, spread, predicted].map((counts) => count(counts[at]));
  const fill = () => {
    const rows = event.pmu.workloads.map(({ name }, at) => [code(name), ...numbers(at)]);
    const columns = ["Measured", "Spread", "Predicted"].map((title) => [title, "number"]);
    details.append(table([["Workload"], ...columns], rows));
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function sweepCaption({ knees, ladders }) {
  const parts = [
    ladders.length > DRAWN_LADDERS && `${DRAWN_LADDERS} of ${ladders.length} ladders.`,
    "Whiskers: spread of repeats.",
    knees.length > 0 && "Dotted: a knee. Shaded: its ramp.",
  ];
  return parts.filter(Boolean).join(" ");
}

/** The title, caption and drawing of each chart; the sweeps that the event responds to come first. */
function eventCharts(event, response) {
  const { pmu } = event;
  const swing = (sweep) => Math.min(1, Math.round(4 * sweepSwing(sweep, response)));
  const sweeps = pmu.sweeps
    .toSorted((a, b) => swing(b) - swing(a))
    .map((sweep) => [sweep.title, sweepCaption(sweep), () => sweepChart(pmu, sweep, response)]);
  const prediction = response.predicted.some(Number.isFinite) && [
    "Measured against predicted",
    "Each workload is predicted by a fit that left it out.",
    () => predictionChart(event, response),
  ];
  const activity = [
    "Where it is most active",
    "The leading workload of each family.",
    () => activityChart(event, response),
  ];
  return prediction ? [prediction, ...sweeps, activity] : [activity, ...sweeps];
}

function clearEvent() {
  for (const host of byId("event").querySelectorAll(".js-plotly-plot")) Plotly.purge(host);
  byId("event").replaceChildren();
}

async function showEvent(event) {
  const dialog = byId("event");
  const focused = document.activeElement.id;
  const sentence = ` ${event.meaning.replace(/\.$/, "")}.`;
  const title = element("h2", { id: "event-title" }, code(event.id), sentence);
  clearEvent();
  dialog.append(...[toolbar(event), title, factList(event)].filter(Boolean));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  (dialog.querySelector(`button:enabled[id="${CSS.escape(focused)}"]`) ?? dialog).focus();
  if (event.curve === undefined) return;

  const response = await loadResponse(event);
  if (!title.isConnected) return;
  const charts = eventCharts(event, response).map(([heading, caption, describe]) => {
    const host = element("div", { class: "chart", role: "img", "aria-label": heading });
    const words = [element("h3", {}, heading), element("p", { class: "muted" }, caption)];
    const figure = element("figure", { class: "card" }, element("figcaption", {}, words), host);
    return { figure, host, describe };
  });
  const figures = charts.map((chart) => chart.figure);
  const parts = [figures.slice(0, 2), rivalTable(event, response), figures.slice(2)].flat();
  dialog.append(element("div", { class: "cards" }, parts), countTable(event, response));
  for (const { host, describe } of charts) {
    await draw(host, describe);
    await new Promise((resume) => setTimeout(resume));
  }
}

function startEventPages(findings) {
  const dialog = byId("event");
  const pageTitle = document.title;
  dialog.tabIndex = -1;
  function follow() {
    const event = eventAt(findings, location.hash);
    document.title = event ? `${event.id} · ${pageTitle}` : pageTitle;
    if (event) showEvent(event);
    else if (dialog.open) dialog.close();
  }
  dialog.addEventListener("close", () => {
    if (dialog.open) return;
    clearEvent();
    document.title = pageTitle;
    if (eventAt(findings, location.hash)) history.pushState(null, "", location.href.split("#")[0]);
  });
  dialog.addEventListener("click", (click) => {
    const isOnBackdrop = click.target === dialog && click.offsetX < 0;
    if (isOnBackdrop) dialog.close();
  });
  addEventListener("hashchange", follow);
  follow();
}
