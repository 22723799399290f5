// Reads the compressed data that src/html/data.rs and src/html/curves.rs put in the page.

const LEAST_SPREAD = 1 / 2048;

/** A response whose body is the decompressed contents of an element. */
function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")));
}

async function loadFindings() {
  const findings = await unpack("findings").json();
  const { block, outcomes } = findings;
  findings.pmus.forEach((pmu, index) => {
    Object.assign(pmu, { index, block, outcomes, blocks: new Map(), clusters: new Map() });
    pmu.eventsById = new Map(pmu.events.map((event) => [event.id, event]));
    pmu.counts = new Map(pmu.behaviours.map(({ name, counts }) => [name, counts]));
    pmu.events.forEach((event, place) => {
      event.pmu = pmu;
      event.place = place;
      event.rank = findings.verdicts.indexOf(event.verdict);
      if (event.cluster === undefined) return;
      if (!pmu.clusters.has(event.cluster)) pmu.clusters.set(event.cluster, []);
      pmu.clusters.get(event.cluster).push(event);
    });
    for (const event of pmu.events) {
      for (const id of event.basis ?? []) {
        const basis = pmu.eventsById.get(id);
        if (basis) (basis.folded ??= []).push(event);
      }
    }
  });
  return findings;
}

const outcomeMeaning = (event) => event.published && event.pmu.outcomes[event.published[1]];

async function loadBlock(pmu, index) {
  const buffer = await unpack(`curves-${pmu.index}-${index}`).arrayBuffer();
  const events = Math.min(pmu.block, pmu.plotted - index * pmu.block);
  const view = new DataView(buffer);
  const floats = Array.from({ length: 2 + events }, (_, at) => view.getFloat32(4 * at, true));
  const [step, spreadSteps, ...units] = floats;
  const plane = events * pmu.workloads.length;
  const codes = new Uint32Array(3 * plane);
  let [filled, shift] = [0, 0];
  for (const byte of new Uint8Array(buffer, 4 * floats.length)) {
    codes[filled] |= (byte & 0x7f) << shift;
    if (byte & 0x80) shift += 7;
    else [filled, shift] = [filled + 1, 0];
  }
  return { step, spreadSteps, units, plane, codes };
}

/** What the event's formula gives on a workload; zero where it gives nothing. */
function baseline(event, workload) {
  let sum = 0;
  for (const [coefficient, name] of event.terms ?? []) {
    sum += coefficient * (event.pmu.counts.get(name)?.[workload] ?? NaN);
  }
  return Number.isFinite(Math.fround(sum)) ? sum : 0;
}

/** An event's measured, predicted and spread counts on each workload. NaN is unknown. */
async function loadResponse(event) {
  const { pmu } = event;
  const [index, slot] = [Math.floor(event.curve / pmu.block), event.curve % pmu.block];
  if (!pmu.blocks.has(index)) pmu.blocks.set(index, loadBlock(pmu, index));
  const { step, spreadSteps, units, plane, codes } = await pmu.blocks.get(index);
  const unit = units[slot];
  const response = { measured: [], predicted: [], spread: [], precision: step / 2 };
  for (let workload = 0; workload < pmu.workloads.length; workload++) {
    const at = slot * pmu.workloads.length + workload;
    const base = Math.asinh(baseline(event, workload) / unit);
    const value = (stored) => {
      if (stored === 0) return NaN;
      const scaled = base + (((stored - 1) >>> 1) ^ -((stored - 1) & 1)) * step;
      return Math.abs(scaled) <= step / 1.99 ? 0 : Math.sinh(scaled) * unit;
    };
    const measured = value(codes[at]);
    const steps = codes[2 * plane + at] - 1;
    const share = steps > 0 ? LEAST_SPREAD * 2 ** (steps / spreadSteps) : 0;
    response.measured.push(measured);
    response.predicted.push(value(codes[plane + at]));
    response.spread.push(steps < 0 ? NaN : share * (Math.abs(measured) + unit));
  }
  return response;
}

/** Counts per instruction, where instructions are known, as workloads differ in length. */
function rates(pmu, counts) {
  const instructions = pmu.counts.get("instructions");
  return counts.map((value, at) => (value ?? NaN) / (instructions ? instructions[at] || NaN : 1));
}

/** An event's rates without what would hide its meaning, which src/activity.rs describes. */
function tellingRates({ pmu, activity }, { measured }) {
  const telling = (count, at) => {
    if (pmu.workloads[at].kernel && !activity.kernel) return NaN;
    return count <= activity.quiet ? 0 : count;
  };
  return rates(pmu, measured.map(telling));
}
