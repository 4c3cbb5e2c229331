//! Random draws that a seed repeats exactly.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// A generator whose stream is the same on every machine and in every release of `rand`.
pub fn seeded(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Gives each name a stream of its own, so that what one case draws does not depend on the others.
pub fn seeded_by(seed: u64, name: &str) -> Xoshiro256PlusPlus {
    let hash = blake3::hash(format!("{seed}/{name}").as_bytes());
    Xoshiro256PlusPlus::from_seed(*hash.as_bytes())
}

/// Draws from `0..count` by Lemire's multiplication, whose bias is below `count` in 2^64.
pub fn draw(random: &mut impl Rng, count: usize) -> usize {
    ((u128::from(random.next_u64()) * count as u128) >> 64) as usize
}

/// The first `count` places of a Fisher-Yates shuffle of `0..total`.
pub fn sample(random: &mut impl Rng, total: usize, count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..total).collect();
    for place in 0..count.min(total) {
        order.swap(place, place + draw(random, total - place));
    }
    order.truncate(count);
    order
}
