// Builds elements and words. Names only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const code = (text) => element("code", {}, text);
const verdictBadge = (verdict) => element("span", { class: `verdict ${verdict}` }, verdict);
const eventHash = (event) =>
  `#event/${encodeURIComponent(event.pmu.name)}/${encodeURIComponent(event.id)}`;
const eventLink = (event) => element("a", { href: eventHash(event) }, code(event.id));

function commandBox(line) {
  const attributes = { type: "button", class: "copy", "aria-label": "Copy the command" };
  return element("div", { class: "command" }, code(line), element("button", attributes, "Copy"));
}

/** A table whose columns are `[title, class]`. */
function table(columns, rows) {
  const head = columns.map(([title, kind]) => element("th", { class: kind }, title));
  const cell = (value, index) => element("td", { class: columns[index][1] }, value);
  const body = rows.map((row) => element("tr", {}, row.map(cell)));
  const parts = [element("thead", {}, element("tr", {}, head)), element("tbody", {}, body)];
  return element("div", { class: "scroll" }, element("table", {}, parts));
}

/** Fills `host` with "1–50 of 300" and two buttons, and returns a function that sets the total. */
function pager(host, pageSize, noun, showPage) {
  let [start, total] = [0, 0];
  const label = element("span", { role: "status" });
  const button = (text, step) =>
    element("button", { type: "button", onclick: () => turn(start + step) }, text);
  const [previous, next] = [button("Previous", -pageSize), button("Next", pageSize)];
  function turn(to) {
    start = to;
    const end = Math.min(start + pageSize, total);
    const range = `${grouped(start + 1)}–${grouped(end)} of ${grouped(total)}`;
    label.textContent = total ? `${range} ${noun}` : `No ${noun} match`;
    previous.disabled = start === 0;
    next.disabled = end === total;
    previous.hidden = next.hidden = total <= pageSize;
    return showPage(start, end);
  }
  host.replaceChildren(label, previous, next);
  return (newTotal) => {
    total = newTotal;
    return turn(0);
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

async function copy(button) {
  const line = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(line.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP.
    getSelection().selectAllChildren(line);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  byId("announcer").textContent = button.textContent;
  setTimeout(() => (button.textContent = "Copy"), 1500);
}
