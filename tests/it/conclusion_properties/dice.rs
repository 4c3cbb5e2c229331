//! Random choices that depend on a seed alone, and not on the version of a library's generator.

use std::ops::RangeInclusive;

pub struct Dice(blake3::OutputReader);

impl Dice {
    pub fn new(seed: usize) -> Self {
        Self(blake3::Hasher::new().update(seed.to_string().as_bytes()).finalize_xof())
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        range.start() + u32::from_le_bytes(bytes) as usize % (range.end() - range.start() + 1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.within(1..=count) == 1
    }

    /// An option that is listed twice is twice as likely.
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.within(0..=options.len() - 1)]
    }
}
