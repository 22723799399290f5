// The map of a large event space, and the heat map of events against behaviours.

const HEAT_ROWS = 50;
const HEAT_COLUMNS = 60;
const HEAT_ROW_HEIGHT = 16;
/** The events' names may take half of the width, and each column's name takes this much. */
const HEAT_LABEL_WIDTH = 12;
const MOST_MAP_ROWS = 1024;
/** A rate whose standard deviation is under 3% of its size does not vary. */
const STEADY = 0.03 ** 2;

/** Rows of events. A raw ID's column is its low bits, so that x86 reads as event code by unit mask. */
function spaceGrid(events) {
  const width = events.length > 2048 ? 256 : 64;
  const rows = new Map();
  if (events.every((event) => /^0x[0-9a-f]+$/.test(event.id))) {
    for (const event of events) {
      const column = parseInt(event.id.slice(-2), 16) % width;
      const start = `0x${(BigInt(event.id) - BigInt(column)).toString(16).padStart(2, "0")}`;
      if (!rows.has(start)) rows.set(start, Array(width).fill(null));
      rows.get(start)[column] = event;
    }
    if (rows.size <= MOST_MAP_ROWS) return { rows, width, isRaw: true };
  }
  rows.clear();
  for (let start = 0; start < events.length; start += width) {
    rows.set(events[start].id, events.slice(start, start + width));
  }
  return { rows, width, isRaw: false };
}

function opensEvents(host, eventUnder) {
  host.removeAllListeners("plotly_click");
  host.on("plotly_click", ({ points: [point] }) => {
    const event = eventUnder(point);
    if (event) location.hash = eventHash(event);
  });
}

async function drawSpace(host, pmu, verdicts) {
  const { rows, width, isRaw } = spaceGrid(pmu.events);
  const [starts, grid] = [[...rows.keys()], [...rows.values()]];
  const cell = Math.max(2, Math.min(18, 640 / grid.length));
  const hover = (event) => event && label(`${event.id} ${event.verdict} ${event.formula ?? ""}`);
  const every = (length, stride) => [...Array(length).keys()].filter((at) => at % stride === 0);
  const columns = isRaw ? every(width, width / 16) : [];
  const labelled = every(grid.length, 2 ** Math.ceil(Math.log2(Math.max(1, 18 / cell))));
  host.style.height = `${cell * grid.length + 70}px`;
  await draw(host, () => {
    const band = (verdict, rank) => [rank, rank + 1].map((edge) => [edge / 6, colour(verdict)]);
    const trace = {
      type: "heatmap",
      z: grid.map((row) => row.map((event) => event?.rank ?? null)),
      text: grid.map((row) => row.map(hover)),
      colorscale: verdicts.flatMap(band),
      ...{ zmin: -0.5, zmax: 5.5, showscale: false, hoverinfo: "text", hoverongaps: false },
      ...(cell > 8 && width < 256 && { xgap: 1, ygap: 1 }),
    };
    const bare = { showgrid: false, zeroline: false };
    const offsets = columns.map((column) => `+0x${column.toString(16).padStart(2, "0")}`);
    const xaxis = axis("", { ...bare, side: "top", tickvals: columns, ticktext: offsets });
    const ticktext = labelled.map((row) => tickLabel(starts[row]));
    const yaxis = axis("", { ...bare, autorange: "reversed", tickvals: labelled, ticktext });
    return { traces: [trace], layout: { xaxis, yaxis } };
  });
  opensEvents(host, ({ x, y }) => grid[y][x]);
}

/** Pearson's r over the workloads where both are known. Two steady rates count as agreeing. */
function correlation(xs, ys) {
  let [n, sx, sy, sxx, syy, sxy] = [0, 0, 0, 0, 0, 0];
  for (let at = 0; at < xs.length; at++) {
    const [x, y] = [xs[at], ys[at]];
    if (!Number.isFinite(x + y)) continue;
    [n, sx, sy, sxx, syy, sxy] = [n + 1, sx + x, sy + y, sxx + x * x, syy + y * y, sxy + x * y];
  }
  const [vx, vy] = [n * sxx - sx * sx, n * syy - sy * sy];
  const [steadyX, steadyY] = [vx <= STEADY * n * sxx, vy <= STEADY * n * syy];
  if (steadyX || steadyY) return Number(steadyX && steadyY && sxy > 0);
  return (n * sxy - sx * sy) / Math.sqrt(vx * vy);
}

/** Clusters in the order of their behaviours. If they do not fit one page, each gets one row. */
function heatRows(pmu, behaviours) {
  const groups = new Map();
  for (const event of pmu.events) {
    if (event.curve === undefined || event.basis) continue;
    const key = event.cluster ?? event;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(event);
  }
  const column = new Map(behaviours.map(({ name }, at) => [name, at]));
  const place = ([leader]) => column.get(leader.behaviour) ?? behaviours.length;
  const ordered = [...groups.values()]
    .map((members) => members.sort((a, b) => a.rank - b.rank))
    .sort((a, b) => a[0].rank - b[0].rank || place(a) - place(b));
  const members = ordered.flat();
  if (members.length <= HEAT_ROWS) return members.map((event) => ({ event, others: 0 }));
  return ordered.map(([event, ...others]) => ({ event, others: others.length }));
}

/** Indices of the behaviours worth a column: terms of these events, then the best correlated. */
function heatColumns(rows, behaviours, z, most) {
  const terms = new Set(rows.flatMap(({ event }) => (event.terms ?? []).map(([, name]) => name)));
  const worth = behaviours.map(
    ({ name }, x) => terms.has(name) * 2 + Math.max(...z.map((row) => row[x])),
  );
  const ranked = [...worth.keys()].sort((a, b) => worth[b] - worth[a]);
  return ranked.slice(0, most).sort((a, b) => a - b);
}

function heatChart(rows, behaviours, z) {
  const names = behaviours.map(({ name }) => name);
  const hover = ({ event }, y) =>
    names.map((name, x) => label(`${event.id} and ${name}: r = ${z[y][x].toFixed(2)}`));
  const heat = {
    type: "heatmap",
    z,
    text: rows.map(hover),
    colorscale: [
      [0, colour("page")],
      [0.3, colour("sunken")],
      [1, colour("related")],
    ],
    colorbar: { thickness: 8, outlinewidth: 0, lenmode: "pixels", len: 90, y: 1, yanchor: "top" },
    ...{ zmin: 0, zmax: 1, xgap: 1, ygap: 1, hoverinfo: "text" },
  };
  const terms = rows
    .flatMap(({ event }, y) => (event.terms ?? []).map(([, name]) => [names.indexOf(name), y]))
    .filter(([x]) => x >= 0);
  const marker = { size: 6, color: colour("text"), line: { width: 1, color: colour("card") } };
  const [x, y] = [0, 1].map((part) => terms.map((term) => term[part]));
  const rowName = ({ event, others }) => tickLabel(event.id) + (others ? ` +${others}` : "");
  const ticks = (ticktext, range) => {
    const tickvals = [...ticktext.keys()];
    const bare = { ticks: "", showgrid: false, zeroline: false, fixedrange: true };
    return { tickvals, ticktext, range, ticklabelstandoff: 4, ...bare };
  };
  const top = { side: "top", tickangle: -60, tickfont: { size: 10 } };
  const layout = {
    xaxis: axis("", { ...ticks(names.map(tickLabel), [-0.5, names.length - 0.5]), ...top }),
    yaxis: axis("", ticks(rows.map(rowName), [rows.length - 0.5, -0.5])),
    margin: { l: 8, r: 8, t: 150, b: 8 },
    showlegend: false,
  };
  return { traces: [heat, { x, y, marker, mode: "markers", hoverinfo: "skip" }], layout };
}

function drawHeat(host, pmu) {
  const behaviours = pmu.behaviours.filter((behaviour) => behaviour.exercised);
  const all = heatRows(pmu, behaviours);
  if (!all.length || !behaviours.length) {
    return host.replaceWith(element("p", { class: "muted" }, "There is nothing to correlate."));
  }
  const columns = behaviours.map(({ counts }) => rates(pmu, counts));
  const footer = host.closest(".card").querySelector(".pager");
  const noun = all.some((row) => row.others) ? "clusters and single events" : "events";
  const room = Math.floor(host.clientWidth / 2 / HEAT_LABEL_WIDTH);
  // A narrow screen has few columns, so it gets as few rows, or some would lack their behaviour.
  const pageRows = 2 * room < HEAT_ROWS ? room : HEAT_ROWS;
  let latest;
  return pager(footer, pageRows, noun, async (start, end) => {
    const rows = (latest = all.slice(start, end));
    const responses = await Promise.all(rows.map(({ event }) => loadResponse(event)));
    if (rows !== latest) return;
    const eventRates = responses.map((response, y) => tellingRates(rows[y].event, response));
    const z = eventRates.map((rate) => columns.map((column) => correlation(rate, column)));
    host.style.height = `${Math.max(3, rows.length) * HEAT_ROW_HEIGHT + 158}px`;
    const kept = heatColumns(rows, behaviours, z, Math.min(HEAT_COLUMNS, room));
    const pick = (row) => kept.map((x) => row[x]);
    await draw(host, () => heatChart(rows, pick(behaviours), z.map(pick)));
    opensEvents(host, ({ y }) => rows[y].event);
  })(all.length);
}

/** Draws each map as it comes near the screen, so that the first screen waits for none. */
function startMaps(findings) {
  const drawVisible = (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      const pmu = findings.pmus[target.dataset.pmu];
      if (target.classList.contains("space")) drawSpace(target, pmu, findings.verdicts);
      else drawHeat(target, pmu);
    }
  };
  const observer = new IntersectionObserver(drawVisible, { rootMargin: "400px" });
  for (const host of document.querySelectorAll(".space, .heat")) observer.observe(host);
}
