// What is on one event's page.

/* global DRAWN_LADDERS, Plotly, activityChart, byId, code, count, draw, element, factList */
/* global loadResponse, predictionChart, sweepChart, sweepSwing, table, verdictBadge */
/* exported clearEvent, showAbsence, showEvent */

function buttonBar(words, steps, { leave }) {
  const close = element("button", { type: "button", onclick: leave }, "Close");
  return element("div", { class: "toolbar" }, element("span", {}, words), steps, close);
}

function eventToolbar(event, actions) {
  const place = actions.listed.indexOf(event);
  const step = (text, to) => {
    const target = place < 0 ? undefined : actions.listed[to];
    const onclick = () => actions.turnTo(target);
    const attributes = { type: "button", id: `event-${text}`, disabled: !target, onclick };
    return element("button", attributes, text);
  };
  const kind = event.pmu.origin.startsWith("simulated") ? "origin simulated" : "origin";
  const origin = element("span", { class: kind }, event.pmu.origin);
  const words = [verdictBadge(event.verdict), ` ${event.pmu.name} `, origin];
  return buttonBar(words, [step("Previous", place - 1), step("Next", place + 1)], actions);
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
    event.activity.kernel
      ? "The leading workload of each family, without noise."
      : "The leading workload of each family, without noise or those that enter the kernel.",
    () => activityChart(event, response),
  ];
  return prediction ? [prediction, ...sweeps, activity] : [activity, ...sweeps];
}

function clearEvent() {
  for (const host of byId("event").querySelectorAll(".js-plotly-plot")) Plotly.purge(host);
  byId("event").replaceChildren();
}

/** Fills the dialog and moves the focus into it. Previous and Next keep it, for the next press. */
function present(bar, heading, body) {
  const dialog = byId("event");
  const focused = document.activeElement.id;
  const title = element("h2", { id: "event-title", tabindex: -1 }, heading);
  clearEvent();
  dialog.append(bar, title, body);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  (dialog.querySelector(`button:enabled[id="${CSS.escape(focused)}"]`) ?? title).focus();
  return title;
}

function showAbsence(pmus, name, id, actions) {
  const pmu = pmus.find((other) => other.name === name);
  let why = `It has no PMU called ${name}, only ${pmus.map((other) => other.name).join(", ")}.`;
  if (pmu?.partial) why = `The sweep of ${name} is unfinished, and may not have reached it yet.`;
  else if (pmu) why = `It is not among the events of ${name} that were recorded.`;
  const message = element("p", { class: "warning", role: "alert" }, why);
  present(buttonBar("", [], actions), ["This run has no event ", code(id)], message);
}

async function showEvent(event, actions) {
  const dialog = byId("event");
  const heading = [code(event.id), ` ${event.meaning.replace(/\.$/, "")}.`];
  const title = present(eventToolbar(event, actions), heading, factList(event));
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
