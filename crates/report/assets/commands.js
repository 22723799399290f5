// The lines to paste.

/* global byId, code, element, percentDecoded */
/* exported commandBox, startCommands */

const shellWord = (word) =>
  /^[\w./-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;

/** The file does not name its run folder, but the browser knows it if the page is still in there. */
function withFolder(line) {
  const [, path] = /^(\/(?![a-z]:).*)\/report\/index\.html$/i.exec(location.pathname) ?? [];
  if (location.protocol !== "file:" || !path) return line;
  const folder = percentDecoded(path);
  // Control characters act on a terminal even inside quotes.
  if (/[\p{Cc}\ufffd]/u.test(folder)) return line;
  return line.replace(/(?<=^pmuscope stat )DIR(?= )/, () => shellWord(folder));
}

function commandBox(line) {
  const attributes = { type: "button", class: "copy", "aria-label": "Copy the command" };
  const button = element("button", attributes, "Copy");
  return element("div", { class: "command" }, code(withFolder(line)), button);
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

function startCommands() {
  for (const line of document.querySelectorAll(".command code")) {
    line.textContent = withFolder(line.textContent);
  }
  document.addEventListener("click", ({ target }) => target.matches(".copy") && copy(target));
}
