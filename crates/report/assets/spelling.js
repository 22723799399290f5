// Finds events by perf's spellings of them, with the facts that src/html/spellings.rs gives.

/* exported eventsSpelled */

/** Terms that say how an event is sampled, read or labelled, not what it counts. */
const NEUTRAL_TERM =
  /^(aux-.*|branch_type|call-graph|freq|(no-)?(inherit|overwrite)|long|max-stack|metric-id|name|nr|percore|period|rdpmc|stack-size|time)$/;
const MODIFIERS = /:[ukhigpsdwebrx]+$/;
/** These are also `r` and hex digits. */
const ENGLISH = ["race", "read", "red", "ref", "refed"];
const WHOLE_WORD = (1n << 64n) - 1n;
const CONFIG_FIELDS = { config: [WHOLE_WORD, 0n], config1: [0n, WHOLE_WORD] };

const plainName = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "_");
const readNumber = (text) => (/^(0x[0-9a-f]+|\d+)$/.test(text) ? BigInt(text) : undefined);

/** The config of `r8d`, `r0x8d`, `0x8d`, `141`, and of `raw 0x8d` and `4:0x8d` as old perfs print. */
function readRaw(text) {
  const digits = !ENGLISH.includes(text) && /^r(?:0x)?([0-9a-f]+)$/.exec(text)?.[1];
  return readNumber(digits ? `0x${digits}` : text.replace(/^(raw |4:)/, ""));
}

/** Spreads a value's bits over those of a mask. Undefined if it does not fit. */
function deposit(value, mask) {
  let word = 0n;
  for (let bit = 1n; bit <= mask; bit <<= 1n) {
    if (!(mask & bit)) continue;
    if (value & 1n) word |= bit;
    value >>= 1n;
  }
  return value ? undefined : word;
}

/** The `[config, config1]` of terms such as `event=0x24` and `edge`, if they are all fields. */
function encodeTerms({ fields, guessed }, terms) {
  const isCodeOnly = guessed && terms.every((term) => term.startsWith("event="));
  const known = { ...fields, ...CONFIG_FIELDS, ...(isCodeOnly && { event: CONFIG_FIELDS.config }) };
  const words = [0n, 0n];
  for (const term of terms) {
    const raw = readRaw(term);
    const [name, text = "1"] = raw === undefined ? term.split("=") : ["config", String(raw)];
    const value = readNumber(text);
    if (!Object.hasOwn(known, name) || value === undefined) return undefined;
    const masks = known[name].map(BigInt);
    const word = masks[0] ? 0 : 1;
    const bits = deposit(value, masks[word]);
    if (bits === undefined) return undefined;
    words[word] |= bits;
  }
  return words;
}

function idsEncoded({ encodings, selecting }, [config, config1]) {
  return [config, config & BigInt(selecting)].flatMap((bits) => [
    ...(config1 ? [] : [`0x${bits.toString(16).padStart(2, "0")}`]),
    ...(encodings[`${bits}/${config1}`] ?? []),
  ]);
}

function idsNamed({ names }, name) {
  const wanted = plainName(name.replace(/^event=/, ""));
  return Object.keys(names).flatMap((own) => (plainName(own) === wanted ? names[own] : []));
}

/** The PMU that one event's text names, if any, and the terms that select the event. */
function readEvent(text) {
  const [, head, inside] = /^([^/]+)\/([^/]*)\/:?[a-z]*$/.exec(text) ?? [];
  const terms = (inside ?? text).replace(MODIFIERS, "").split(/\s*,\s*/);
  const selecting = terms.filter((term) => term && !NEUTRAL_TERM.test(term.split("=")[0]));
  // In `r8d/period=1000/`, what stands before the slash is the event.
  return selecting.length || !head ? { pmu: head, terms: selecting } : { terms: [head] };
}

/** The events of `a,cpu/b,c/u`, of a group in braces, or of a whole `perf stat` line. */
function splitEvents(text) {
  const list = (/(?:^|\s)-e\s+(\S+)/.exec(text)?.[1] ?? text).replace(/['"{]|\}(:[a-z]+)?/g, "");
  const isBareTerms = list.includes("=") && !list.includes("/");
  return isBareTerms ? [list] : (list.match(/[^,/]+\/[^/]*\/[^,]*|[^,]+/g) ?? []);
}

function eventsSpelled(pmus, text) {
  const spelled = splitEvents(text.trim().toLowerCase()).flatMap((one) => {
    const { pmu: name, terms } = readEvent(one.trim());
    // An import's name may be only a label, so a PMU that the run lacks rules nothing out.
    const named = pmus.filter((pmu) => pmu.name.toLowerCase() === name);
    return (named.length ? named : pmus).flatMap(({ spellings, eventsById }) => {
      const words = terms.length > 0 && encodeTerms(spellings, terms);
      const ids = words ? idsEncoded(spellings, words) : idsNamed(spellings, terms.join());
      return ids.map((id) => eventsById.get(id));
    });
  });
  const printed = pmus.map((pmu) => pmu.eventsById.get(text.trim()));
  return new Set([...printed, ...spelled].filter(Boolean));
}
