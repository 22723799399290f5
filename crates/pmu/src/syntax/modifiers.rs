//! The letters after an event, such as the `u` of `cycles:u`.

use std::fmt;

/// Every modifier, in the order in which they are printed.
const LETTERS: &str = "ukhIGHpPSDWebRX";
/// `p` may be given this often; the others once.
const MOST_PRECISE: usize = 3;

/// The modes in which an event counts, and how it is scheduled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Modifiers(String);

impl Modifiers {
    /// `None` unless the text holds only modifiers.
    pub fn parse(text: &str) -> Option<Self> {
        let is_valid = |letter| {
            let most = if letter == 'p' { MOST_PRECISE } else { 1 };
            LETTERS.contains(letter) && text.matches(letter).count() <= most
        };
        text.chars().all(is_valid).then(|| Self(text.to_owned()))
    }

    /// Adds the letters that are not there yet.
    pub fn add(&mut self, more: &Self) {
        let most = |letter| self.0.matches(letter).count().max(more.0.matches(letter).count());
        self.0 = LETTERS.chars().flat_map(|letter| vec![letter; most(letter)]).collect();
    }

    /// Moves each closing `:letters` of a text here, and returns the rest.
    pub(super) fn take_from<'a>(&mut self, mut text: &'a str) -> &'a str {
        while let Some((body, tail)) = text.rsplit_once(':')
            && let Some(more) = Self::parse(tail)
        {
            self.add(&more);
            text = body;
        }
        text
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this very letter is given.
    pub fn has(&self, letter: char) -> bool {
        self.0.contains(letter)
    }

    /// Whether it counts a program's own instructions. `G` alone counts only guests, and with `R`
    /// the value is a latency.
    pub fn counts_user(&self) -> bool {
        self.counts_mode('u') && (self.has('H') || !self.has('G')) && !self.has('R')
    }

    /// Whether it counts kernel mode.
    pub fn counts_kernel(&self) -> bool {
        self.counts_mode('k')
    }

    fn counts_mode(&self, mode: char) -> bool {
        self.has(mode) || !self.0.contains(['u', 'k', 'h'])
    }

    /// The same for all modifiers that count the same things on a host: `uH` and `upp` give `u`.
    #[must_use]
    pub fn essentials(&self) -> Self {
        let modes = match (self.counts_mode('u'), self.counts_kernel()) {
            (true, true) => "",
            (true, false) => "u",
            (false, true) => "k",
            (false, false) => "h",
        };
        let others = self.0.chars().filter(|letter| "IGR".contains(*letter));
        let host = (self.has('G') && self.has('H')).then_some('H');
        Self(modes.chars().chain(others).chain(host).collect())
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
