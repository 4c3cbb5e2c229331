//! Isotonic regression: the rising line that is nearest to some points, by pooling adjacent violators.

use super::cluster::Cluster;
use super::correlation::Levels;
use super::rounding::settle;

/// A stretch of x over which the line is flat.
struct Block {
    first_x: f64,
    last_x: f64,
    ys: Cluster,
}

impl Block {
    fn mean(&self) -> f64 {
        self.ys.sum / self.ys.count
    }
}

/// The corners of the line through the pairs (x, y), each as `[x, y]`. Their x rises, and their y never falls.
pub fn fit(pairs: &[(f64, f64)]) -> Vec<[f64; 2]> {
    let levels = Levels::new(pairs.iter().map(|&(x, _)| x));
    let mut ys_by_level = vec![Cluster::default(); levels.values.len()];
    for (&level, &(_, y)) in levels.of_row.iter().zip(pairs) {
        ys_by_level[level].add(y);
    }

    let mut blocks: Vec<Block> = Vec::new();
    for (&x, ys) in levels.values.iter().zip(ys_by_level) {
        let mut block = Block { first_x: x, last_x: x, ys };
        while let Some(earlier) = blocks.pop_if(|earlier| earlier.mean() >= block.mean()) {
            block.first_x = earlier.first_x;
            block.ys.merge(earlier.ys);
        }
        blocks.push(block);
    }

    let mut corners = Vec::new();
    for block in blocks {
        let y = settle(block.mean());
        corners.push([block.first_x, y]);
        if block.last_x > block.first_x {
            corners.push([block.last_x, y]);
        }
    }
    corners
}

/// The line is straight between its corners, and flat beyond them. Returns `None` if there are none.
pub fn value_at(corners: &[[f64; 2]], x: f64) -> Option<f64> {
    let x = settle(x);
    let (before, after) = corners.split_at(corners.partition_point(|&[corner_x, _]| corner_x <= x));
    match (before.last(), after.first()) {
        (Some(&[left_x, left_y]), Some(&[right_x, right_y])) => {
            Some(left_y + (right_y - left_y) * (x - left_x) / (right_x - left_x))
        }
        (Some(&[_, y]), None) | (None, Some(&[_, y])) => Some(y),
        (None, None) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_that_fall_are_pooled_by_their_number() {
        // The two at x = 2 average 4. With the 1 at x = 3 they make (3 + 5 + 1) / 3.
        let corners = fit(&[(3.0, 1.0), (1.0, 2.0), (2.0, 3.0), (5.0, 4.0), (2.0, 5.0)]);
        assert_eq!(corners, [[1.0, 2.0], [2.0, 3.0], [3.0, 3.0], [5.0, 4.0]]);
        let values = [0.0, 1.5, 2.5, 4.0, 9.0].map(|x| value_at(&corners, x).unwrap());
        assert_eq!(values, [2.0, 2.5, 3.0, 3.5, 4.0]);
    }
}
