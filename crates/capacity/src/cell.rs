//! One behaviour's count in one workload, and how well it is known.

use std::ops::{Add, Mul};

/// One cell for each workload. `None` is unknown.
pub type Cells = Vec<Option<Cell>>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub count: f32,
    /// The range in which the true count lies. It is one point if the count is known.
    pub low: f32,
    pub high: f32,
    /// How far an event may be outside that range and still agree.
    pub slack: f32,
}

impl Cell {
    pub fn new(count: f32, slack: f32) -> Self {
        Self::between(count, count, count, slack)
    }

    pub(crate) fn between(low: f32, count: f32, high: f32, slack: f32) -> Self {
        Self { count, low, high, slack }
    }

    /// Whether only its range is known.
    #[inline]
    pub fn is_loose(self) -> bool {
        self.high > self.low
    }

    #[inline]
    pub fn is_never(self) -> bool {
        self.high == 0.0
    }

    /// What is left once a part of it has gone.
    pub(crate) fn less(self, part: Self) -> Self {
        let [low, count, high] =
            [self.low - part.high, self.count - part.count, self.high - part.low]
                .map(|count| count.max(0.0));
        Self::between(low, count, high, self.slack.max(part.slack))
    }
}

impl Add for Cell {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (low, high) = (self.low + other.low, self.high + other.high);
        Self::between(low, self.count + other.count, high, self.slack + other.slack)
    }
}

impl Mul<f32> for Cell {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        let [low, count, high] = [self.low, self.count, self.high].map(|count| factor * count);
        Self::between(low, count, high, factor * self.slack)
    }
}

pub(crate) fn combine(first: &Cells, second: &Cells, join: impl Fn(Cell, Cell) -> Cell) -> Cells {
    first.iter().zip(second).map(|(first, second)| Some(join((*first)?, (*second)?))).collect()
}

pub fn sum(first: &Cells, second: &Cells) -> Cells {
    combine(first, second, Cell::add)
}
