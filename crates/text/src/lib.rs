//! Text on its way in and out: users' files as they save them, and lines for the terminal.
//!
//! ```
//! let text = pmuscope_text::decode(b"\xef\xbb\xbf0x02,cycles\r\n")?;
//! assert_eq!(text, "0x02,cycles\n");
//! # Ok::<(), &str>(())
//! ```

mod error;
mod file;
pub mod layout;
mod list;
pub mod sheet;

pub use error::{InputError, quoted, require_utf8};
pub use file::{decode, read_bytes, read_text};
pub use list::{distinct, grouped, some_of};
