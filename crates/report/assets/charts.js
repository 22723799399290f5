// The charts of one event.

const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down"];
/** A ladder that stays under this many counts per access is flat, and is scaled as such. */
const LEAST_RATE_RANGE = 0.02;
const LONG_LADDERS = 2;
const DRAWN_LADDERS = 6;

function size(value, unit) {
  if (unit !== "bytes") return grouped(value);
  const power = Math.min(3, Math.max(0, Math.floor(Math.log2(value) / 10)));
  return `${count(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function sweepAxis(sweep) {
  if (sweep.unit === "probability") return axis("probability", { range: [-0.03, 1.03] });
  const places = sweep.ladders.flatMap((ladder) => ladder.steps.map((step) => step.x));
  const [low, high] = [Math.min(...places), Math.max(...places)].map(Math.log2);
  const tickvals = [];
  const stride = Math.max(1, Math.ceil((high - low) / 6));
  for (let power = Math.ceil(low); power <= high; power += stride) tickvals.push(2 ** power);
  const ticktext = tickvals.map((value) => size(value, sweep.unit));
  const range = [low - 0.3, high + 0.3].map((power) => power * Math.log10(2));
  return axis(sweep.unit === "bytes" ? "" : "pages", { type: "log", tickvals, ticktext, range });
}

/** The longest ladders, then those on which the event counts most. */
function rankedLadders(sweep, response) {
  const all = ladderRates(sweep, response);
  const height = new Map(sweep.ladders.map((ladder, at) => [ladder, Math.max(0, ...all[at])]));
  const byLength = sweep.ladders.toSorted((a, b) => b.steps.length - a.steps.length);
  const tenths = (ladder) => Math.round(10 * height.get(ladder));
  const others = byLength.splice(LONG_LADDERS).sort((a, b) => tenths(b) - tenths(a));
  return [...byLength, ...others].slice(0, DRAWN_LADDERS);
}

/** Counts per access along each ladder of a sweep, with the spread of repeats and the knees. */
function sweepChart(pmu, sweep, response) {
  const colours = seriesColours();
  const traces = rankedLadders(sweep, response).map(({ name, steps }, index) => {
    const rate = (counts) => steps.map((step) => counts[step.workload] / step.accesses);
    const isOneLine = new Set(steps.map((step) => step.x)).size === steps.length;
    return {
      name: label(name),
      x: steps.map((step) => step.x),
      y: rate(response.measured),
      error_y: { array: rate(response.spread), thickness: 1, width: 0 },
      text: steps.map((step) => label(pmu.workloads[step.workload].name)),
      hovertemplate: `%{text}<br>%{y:.3~g} per ${sweep.per}<extra></extra>`,
      cliponaxis: false,
      mode: isOneLine && index < LONG_LADDERS ? "lines+markers" : "markers",
      line: { width: 1.5, color: colours[index % colours.length] },
      marker: { size: 5, color: colours[index % colours.length], symbol: SYMBOLS[index % 5] },
    };
  });
  const tall = { yref: "paper", y0: 0, y1: 1 };
  const shapes = sweep.knees.flatMap(({ x, ramp: [x0, x1] }) => [
    {
      ...tall,
      type: "rect",
      layer: "below",
      x0,
      x1,
      fillcolor: colour("sunken"),
      line: { width: 0 },
    },
    {
      ...tall,
      type: "line",
      x0: x,
      x1: x,
      line: { width: 1, dash: "dot", color: colour("muted") },
    },
  ]);
  const above = { yref: "paper", y: 1, yanchor: "bottom", showarrow: false };
  const annotations = sweep.knees.map((knee) => ({
    ...above,
    x: Math.log10(knee.x),
    text: knee.label,
    font: { color: colour("text") },
  }));
  const yaxis = axis(`counts per ${sweep.per}`, { rangemode: "tozero" });
  if (sweepHeight(sweep, response) < LEAST_RATE_RANGE) {
    yaxis.range = [-0.05 * LEAST_RATE_RANGE, 1.05 * LEAST_RATE_RANGE];
  }
  const showlegend = sweep.ladders.some((ladder) => ladder.name);
  return { traces, layout: { xaxis: sweepAxis(sweep), yaxis, shapes, annotations, showlegend } };
}

/** How far the rate moves along the ladder on which it moves most, and the largest rate. */
function sweepSwing(sweep, response) {
  return Math.max(
    ...ladderRates(sweep, response).map((all) => Math.max(...all) - Math.min(...all)),
  );
}

function sweepHeight(sweep, response) {
  return Math.max(...ladderRates(sweep, response).flat());
}

function ladderRates(sweep, response) {
  const rate = (step) => response.measured[step.workload] / step.accesses;
  return sweep.ladders.map((ladder) => ladder.steps.map(rate).filter(Number.isFinite));
}

/** A logarithmic scale that still has room for zero, as most events are quiet on most workloads. */
function countScale(measured, predicted) {
  const widen = (most, value) => Math.max(most, Math.abs(value) || 0);
  const largest = [...measured, ...predicted].reduce(widen, 0) || 1;
  const least = predicted.reduce((low, value) => (value > 0 ? Math.min(low, value) : low), largest);
  const top = Math.ceil(Math.log10(largest));
  const first = Math.max(top - 4, Math.floor(Math.log10(least)) - 1);
  const place = (value) => Math.asinh((2 * value) / 10 ** first);
  const ticks = [0];
  for (let power = first; power <= top; power++) ticks.push(10 ** power);
  const short = new Intl.NumberFormat("en-US", {
    notation: "compact",
    maximumSignificantDigits: 1,
  });
  const settings = {
    tickvals: ticks.map(place),
    ticktext: ticks.map(short.format),
    zeroline: false,
  };
  return { place, end: place(largest), settings };
}

function predictionChart(event, { measured, predicted, spread }) {
  const { workloads } = event.pmu;
  const { place, end, settings } = countScale(measured, predicted);
  const known = [...workloads.keys()].filter((at) => Number.isFinite(measured[at] + predicted[at]));
  const decisive = new Set(event.rivals?.map(([, workload]) => workload));
  const hover = (at) =>
    `${label(workloads[at].name)}<br>measured ${count(measured[at])} ± ${count(spread[at])}` +
    `<br>predicted ${count(predicted[at])}`;
  const points = (name, isMember, marker) => {
    const rows = known.filter(isMember);
    const [x, y] = [predicted, measured].map((counts) => rows.map((at) => place(counts[at])));
    return { name, x, y, marker, text: rows.map(hover), hoverinfo: "text", mode: "markers" };
  };
  const [blue, orange] = seriesColours();
  const traces = [
    points("held out", (at) => !workloads[at].confirmation, { size: 6, color: blue, opacity: 0.6 }),
    points("never fitted", (at) => workloads[at].confirmation, {
      color: orange,
      symbol: "diamond",
    }),
    points("rules out a rival", (at) => decisive.has(at), {
      size: 13,
      color: colour("text"),
      symbol: "circle-open",
    }),
  ];
  const line = { width: 1, dash: "dot", color: colour("muted") };
  const layout = {
    xaxis: axis("predicted count", settings),
    yaxis: axis("measured count", settings),
    shapes: [{ type: "line", x0: 0, y0: 0, x1: end, y1: end, line, layer: "below" }],
    showlegend: true,
  };
  return { traces: traces.filter((trace) => trace.x.length), layout };
}

/** The workload of each family on which the event is most active. */
function activityChart(event, response) {
  const { pmu } = event;
  const [rate, spread] = [rates(pmu, response.measured), rates(pmu, response.spread)];
  const rows = event.activity.busiest;
  const names = rows.map((at) => pmu.workloads[at].name);
  const trace = {
    type: "bar",
    orientation: "h",
    x: rows.map((at) => rate[at]),
    y: [...rows.keys()].map((place) => place + 0.2),
    width: 0.3,
    error_x: { array: rows.map((at) => spread[at]), thickness: 1, width: 0, color: colour("text") },
    customdata: names.map(label),
    hovertemplate: "%{customdata}<br>%{x:.3~g}<extra></extra>",
    marker: { color: seriesColours()[0] },
  };
  // Each name stands above its bar, where even a phone has room for all of it.
  const ticks = {
    tickvals: [...rows.keys()],
    ticktext: names.map(label),
    ticklabelposition: "inside top",
    ticklabelstandoff: 0,
    ticklabeloverflow: "allow",
    tickfont: { color: colour("text") },
  };
  const layout = {
    xaxis: axis(pmu.counts.has("instructions") ? "counts per instruction" : "counts", {
      rangemode: "tozero",
    }),
    yaxis: axis("", {
      ...ticks,
      range: [Math.max(6, rows.length) - 0.5, -0.6],
      showgrid: false,
      zeroline: false,
    }),
  };
  return { traces: [trace], layout };
}

const tickLabel = (name) => label(name.length > 34 ? `${name.slice(0, 33)}…` : name);
