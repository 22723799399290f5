// Which events a view of the table lets through.

/* global eventsSpelled, pageText, topicOf */
/* exported filterEvents */

function rowText(event) {
  const { id, verdict, formula, meaning, published, lead } = event;
  const parts = [id, verdict, topicOf(event), formula, meaning, published?.join(" "), lead];
  return (event.rowText ??= parts.join(" ").toLowerCase());
}

const allText = (event) => (event.allText ??= `${rowText(event)} ${pageText(event).toLowerCase()}`);

/**
 * The events that the search names come first. Unless the reader has chosen an order, those whose
 * rows hold its words follow, and then those whose pages do.
 */
function filterEvents(pmus, events, view) {
  const [search, verdict, topic, lead, pmu] = ["q", "verdict", "topic", "lead", "pmu"].map(
    (name) => view.get(name) ?? "",
  );
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const holdsWords = (text) => words.every((word) => text.includes(word));
  const spelled = eventsSpelled(pmus, search);
  const [named, inRow, inPage] = [[], [], []];
  for (const event of events) {
    const passes =
      (!verdict || event.verdict === verdict) &&
      (!topic || topicOf(event) === topic) &&
      (!lead || event.leads?.includes(lead)) &&
      (!pmu || event.pmu.name === pmu);
    if (!passes) continue;
    const isFolded = event.basis && !view.has("folded");
    if (spelled.has(event)) named.push(event);
    else if (!words.length && !isFolded) inRow.push(event);
    else if (words.length) {
      const isInRow = holdsWords(rowText(event));
      if (!isInRow && !holdsWords(allText(event))) continue;
      const isPlain = isInRow && (!isFolded || event.published?.[0]);
      (isPlain || view.has("sort") ? inRow : inPage).push(event);
    }
  }
  return named.concat(inRow, inPage);
}
