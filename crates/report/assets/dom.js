// Builds elements and words. Names only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  const shown = children.flat().filter((child) => child || child === 0);
  node.append(...(tag === "script" ? shown : shown.flatMap(withBreaks)));
  return node;
}

const code = (text) => element("code", {}, text);
const verdictBadge = (verdict) => element("span", { class: `verdict ${verdict}` }, verdict);
const eventLink = (event) => element("a", { href: eventHash(event) }, code(event.id));

/** A table whose columns are `[title, class]`. */
function table(columns, rows) {
  const head = columns.map(([title, kind]) => element("th", { class: kind }, title));
  const cell = (value, index) => element("td", { class: columns[index][1] }, value);
  const body = rows.map((row) => element("tr", {}, row.map(cell)));
  const parts = [element("thead", {}, element("tr", {}, head)), element("tbody", {}, body)];
  return element("div", { class: "scroll" }, labelCells(element("table", {}, parts)));
}

/**
 * Fills `host` with "1–50 of 300" and two buttons, and returns a function that sets the total and
 * the page. A button turns the page, unless `onTurn` is given to do that.
 */
function pager(host, pageSize, noun, showPage, onTurn) {
  let [page, total] = [0, 0];
  const label = element("span", { role: "status" });
  // A button that was disabled outright would lose the focus.
  const button = (text, step) => {
    const onclick = ({ target }) => target.ariaDisabled === "true" || (onTurn ?? turn)(page + step);
    return element("button", { type: "button", onclick }, text);
  };
  const [previous, next] = [button("Previous", -1), button("Next", 1)];
  function turn(to) {
    page = Math.max(0, Math.min(Math.floor(to) || 0, Math.ceil(total / pageSize) - 1));
    const [start, end] = [page * pageSize, Math.min((page + 1) * pageSize, total)];
    const range = `${grouped(start + 1)}–${grouped(end)} of ${grouped(total)}`;
    label.textContent = total ? `${range} ${noun}` : `No ${noun} match`;
    previous.ariaDisabled = start === 0;
    next.ariaDisabled = end === total;
    previous.hidden = next.hidden = total <= pageSize;
    return showPage(start, end);
  }
  host.replaceChildren(label, previous, next);
  return (newTotal, newPage = 0) => {
    total = newTotal;
    return turn(newPage);
  };
}

const wholeNumbers = new Intl.NumberFormat("en-US");
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const grouped = (number) => wholeNumbers.format(number);
const count = (value) => (Number.isFinite(value) ? threeDigits.format(value + 0) : "unknown");

/** Only a perfect share prints as 100%. */
function percent(share) {
  if (share > 0.99 && share < 1) return `${Math.min(99.9, share * 100).toFixed(1)}%`;
  return `${Math.round(share * 100)}%`;
}
