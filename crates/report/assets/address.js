// The page's address, `#PLACE?VIEW`. The place is a section or `event/PMU/ID`. The view is the
// table's filters, order and page, so that a reload or a shared link shows the same rows.

/* exported readAddress, addressWith, eventPlace, isEventPlace, eventHash, percentDecoded */

function readAddress() {
  const [place, query = ""] = location.hash.slice(1).split(/\?(.*)/s);
  return { place, view: new URLSearchParams(query) };
}

/** The present address, with its place or its view changed. */
function addressWith(changes) {
  const { place, view } = { ...readAddress(), ...changes };
  return `#${place}${String(view) ? `?${view}` : ""}`;
}

const eventPlace = (event) =>
  `event/${encodeURIComponent(event.pmu.name)}/${encodeURIComponent(event.id)}`;
const isEventPlace = (place) => place.startsWith("event/");
const eventHash = (event) => `#${eventPlace(event)}`;

/** Unlike `decodeURIComponent`, it does not throw on a link that was cut in the middle of an escape. */
const percentDecoded = (text) =>
  new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text");
