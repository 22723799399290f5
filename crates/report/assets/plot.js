// Loads plotly.js when the first chart is wanted, and gives every chart the page's colours.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const touchScreen = matchMedia("(any-pointer: coarse)");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const seriesColours = () =>
  darkScheme.matches
    ? ["#6ba4ff", "#f2b636", "#3ecf9b", "#e583cd", "#ff8a70", "#6fd6e8", "#b8a1ff", "#aab4c4"]
    : ["#2f6fd0", "#d97b00", "#0f7b5a", "#b5479b", "#c8412b", "#1396ad", "#7352cc", "#687285"];

/** plotly reads tags and links in its labels, so a name must be escaped to stay text. */
const label = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

let plotlyLoaded;

function loadPlotly() {
  plotlyLoaded ??= unpack("plotly")
    .text()
    .then((source) => document.head.append(element("script", {}, source)));
  return plotlyLoaded;
}

function axis(title, settings = {}) {
  const lines = {
    gridcolor: colour("sunken"),
    zerolinecolor: colour("line"),
    ticklabelstandoff: 5,
  };
  return { title: { text: title, standoff: 8 }, automargin: true, ...lines, ...settings };
}

/** Draws what `describe` returns, and again whenever the colour scheme changes. */
async function draw(host, describe) {
  await loadPlotly();
  if (!host.isConnected) return;
  const { traces, layout } = describe();
  const common = {
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("muted") },
    colorway: seriesColours(),
    margin: { l: 8, r: 12, t: 22, b: 8 },
    hovermode: "closest",
    // Dragging to zoom would take the finger that scrolls the page.
    dragmode: touchScreen.matches ? false : "zoom",
    hoverlabel: { bgcolor: colour("sunken"), font: { color: colour("text") }, align: "left" },
    legend: { orientation: "h", x: 0, xref: "container", y: 0, yref: "container" },
    modebar: { bgcolor: "transparent", color: colour("muted"), activecolor: colour("text") },
  };
  const buttons = [["resetScale2d", "toImage"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  if (touchScreen.matches) config.displayModeBar = false;
  await Plotly.react(host, traces, { ...common, ...layout }, config);
  host.redraw = () => draw(host, describe);
}

darkScheme.addEventListener("change", () => {
  for (const host of document.querySelectorAll(".chart")) host.redraw?.();
});
