//! The HTML page: static tables from templates, and compressed data for its scripts.

mod anchor;
mod curves;
mod data;
mod listing;
mod overview;
mod pack;
mod quality;
mod side_by_side;
mod spellings;
mod sweeps;

use std::io;

use askama::Template;
use pmuscope_dataset::Verdict;

use crate::pmu::Pmu;
use crate::usage::Usage;
use crate::{evidence, glossary, leads, pmu, questions, wording};
use anchor::anchor;
use listing::Listing;
use side_by_side::SideBySide;

/// The response curves are stored more coarsely as the page nears this size.
const PAGE_BYTES: usize = 18_500_000;

/// What every page of pmuscope shares.
pub(crate) const STYLE: &str = include_str!("../../assets/base.css");
const PAGE_STYLE: &str = concat!(
    include_str!("../../assets/verdicts.css"),
    include_str!("../../assets/page.css"),
    include_str!("../../assets/answers.css"),
    include_str!("../../assets/event.css"),
    include_str!("../../assets/narrow.css"),
);
const SCRIPT: &str = concat!(
    include_str!("../../assets/dom.js"),
    include_str!("../../assets/narrow.js"),
    include_str!("../../assets/commands.js"),
    include_str!("../../assets/data.js"),
    include_str!("../../assets/address.js"),
    include_str!("../../assets/spelling.js"),
    include_str!("../../assets/search.js"),
    include_str!("../../assets/plot.js"),
    include_str!("../../assets/table.js"),
    include_str!("../../assets/charts.js"),
    include_str!("../../assets/facts.js"),
    include_str!("../../assets/event.js"),
    include_str!("../../assets/dialog.js"),
    include_str!("../../assets/maps.js"),
    include_str!("../../assets/main.js"),
);

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page<'a> {
    pmus: &'a [Pmu<'a>],
    title: String,
    listing: Listing<'a>,
    side_by_side: Option<SideBySide<'a>>,
    version: &'static str,
}

pub(crate) fn render(pmus: &[Pmu]) -> io::Result<String> {
    let page = Page {
        pmus,
        title: overview::title(pmus),
        listing: Listing::of(pmus),
        side_by_side: SideBySide::of(pmus),
        version: env!("CARGO_PKG_VERSION"),
    };
    let mut html = page.render().map_err(io::Error::other)?;
    let plotted: Vec<_> = pmus.iter().map(curves::plotted).collect();
    html += &pack::element("findings", &data::encode(pmus, &plotted)?)?;
    html += &pack::plotly()?;
    let room = PAGE_BYTES.saturating_sub(html.len() + SCRIPT.len());
    html += &curves::elements(pmus, &plotted, room)?;
    html += &format!("<script type=\"module\">\n{SCRIPT}</script>\n</body>\n</html>\n");
    Ok(html)
}

fn grouped(number: &usize) -> String {
    wording::grouped(*number as u64)
}

fn percent(share: &f64) -> String {
    wording::percent(*share)
}
