// What an event's page says in words, both as elements and as text for the search.

/* global code, commandBox, element, eventLink, grouped, outcomeMeaning */
/* exported factList, pageText, topicOf */

const LINKED_EVENTS = 40;
const twoDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });

/** Only an active event has a topic. */
const topicOf = (event) => event.topic ?? (event.curve === undefined ? undefined : "unclear");

/** Lists of other events, each as its title, its first members, and how many there are. */
function relatives(event) {
  const { pmu } = event;
  const cluster = pmu.clusters.get(event.cluster) ?? [event];
  const aliases = cluster.slice(0, LINKED_EVENTS + 1).filter((other) => other !== event);
  const basis = event.basis?.map((id) => pmu.eventsById.get(id)).filter(Boolean);
  const lists = [
    ["Folded under", basis, basis?.length],
    ["Aliases", aliases, cluster.length - 1],
    ["Masks built on it", event.folded, event.folded?.length],
  ];
  return lists
    .filter(([, , total]) => total)
    .map(([title, events, total]) => ({ title, events: events.slice(0, LINKED_EVENTS), total }));
}

function relativeLinks(event, { title, events, total }) {
  const isScaled = title === "Aliases";
  const link = (other) => {
    const scale = isScaled && other.scale / event.scale;
    return element("span", {}, eventLink(other), scale > 0 && ` ×${twoDigits.format(scale)}`);
  };
  const more = total > events.length && `and ${grouped(total - events.length)} more`;
  return [
    element("span", { class: "links" }, events.map(link), more),
    isScaled && element("small", {}, "The factor is that event's count for each count of this one."),
  ];
}

function factList(event) {
  const remark = (text) => text && element("small", {}, text);
  const stated = ([name, value]) => [
    name,
    [value, name === "Published" && remark(outcomeMeaning(event))],
  ];
  const facts = [
    ["Formula", event.formula && code(event.formula)],
    ["Count it", event.command ? [commandBox(event.command), remark(event.remark)] : event.remark],
    ...(event.facts ?? []).map(stated),
    ...relatives(event).map((list) => [list.title, relativeLinks(event, list)]),
  ].filter(([, value]) => value);
  const pair = ([name, value]) => [element("dt", {}, name), element("dd", {}, value)];
  return element("div", { class: "card" }, element("dl", { class: "facts" }, facts.flatMap(pair)));
}

/** It leaves out the table of counts, since that names every workload on every event's page. */
function pageText(event) {
  const { pmu } = event;
  const parts = [pmu.name, pmu.origin, event.command, event.remark, outcomeMeaning(event)];
  for (const [name, value] of event.facts ?? []) parts.push(name, value);
  if (event.curve === undefined) return parts.join(" ");
  for (const { title, events } of relatives(event)) parts.push(title, ...events.map(({ id }) => id));
  for (const [formula, at] of event.rivals ?? []) parts.push(formula, pmu.workloads[at]?.name);
  for (const at of event.activity.busiest) parts.push(pmu.workloads[at].name);
  return parts.join(" ");
}
