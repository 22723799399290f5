//! Stores bytes in the page as compressed text that the browser does not parse until it is needed.

use std::io::{self, Write};

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;

/// Higher levels take twice the time to save a few percent.
const LEVEL: u32 = 4;

/// Base64 cannot close the element, so no name inside it can either.
pub(super) fn element(id: &str, bytes: &[u8]) -> io::Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(LEVEL));
    encoder.write_all(bytes)?;
    let text = base64::engine::general_purpose::STANDARD.encode(encoder.finish()?);
    Ok(format!("<script type=\"application/gzip\" id=\"{id}\">{text}</script>\n"))
}

/// plotly.js with its licence notice, and without the MathJax that the crate bundles after it.
pub(super) fn plotly() -> io::Result<String> {
    let sources = plotly::Plot::offline_js_sources();
    let library = sources
        .split_once('>')
        .and_then(|(_, rest)| rest.split_once("</script>"))
        .ok_or_else(|| io::Error::other("the plotly crate holds no plotly.js"))?
        .0;
    let notice = library.split_once("*/").map_or("", |(notice, _)| notice).replace(['*', '/'], "");
    Ok(format!("<!--{notice}-->\n{}", element("plotly", library.as_bytes())?))
}
