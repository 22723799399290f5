// Fits text and tables to a narrow screen, with narrow.css.

/* exported fitMarkup, labelCells, withBreaks */

/** A word this long may not fit a phone or a column. */
const LONG_WORD = /\S{16}/;
/** Where a name such as `system.l1d.ReadReq::cpu_data` reads well if it is broken. */
const JOINT = /(?<=[_.,:/=])(?=[A-Za-z]\w{2})/;

/** A text as pieces with a chance of a line break between them. Anything else stays as it is. */
function withBreaks(text) {
  if (typeof text !== "string" || !LONG_WORD.test(text)) return [text];
  const pieces = [""];
  for (const word of text.split(/(?<= )/)) {
    const [first, ...rest] = LONG_WORD.test(word) ? word.split(JOINT) : [word];
    pieces.push(pieces.pop() + first, ...rest);
  }
  return pieces.flatMap((piece, at) => (at ? [document.createElement("wbr"), piece] : [piece]));
}

/** Gives each cell its column's title, to show when the rows are stacked. */
function labelCells(table) {
  const titles = [...(table.tHead.rows[0]?.cells ?? [])].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td:not([colspan])")) {
    cell.dataset.label = titles[cell.cellIndex];
    cell.classList.toggle("blank", !cell.textContent.trim());
  }
  table.classList.add("stacking");
  return table;
}

/** Does both for what the templates wrote. */
function fitMarkup(root) {
  for (const table of root.querySelectorAll("table")) labelCells(table);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts.filter((node) => !node.parentElement.matches("noscript, option"))) {
    const pieces = withBreaks(text.data);
    if (pieces.length > 1) text.replaceWith(...pieces);
  }
}
