//! Chance that is the same each time a round is played.

#[derive(Debug, Clone, Copy)]
pub struct Dice(usize);

impl Dice {
    pub fn of_round(number: usize) -> Self {
        Self(number)
    }

    /// Gives a number from 0 to 255.
    pub fn roll(self, what: &str, number: usize) -> usize {
        blake3::hash(format!("{}/{what}/{number}", self.0).as_bytes()).as_bytes()[0].into()
    }
}
