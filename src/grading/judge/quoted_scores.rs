//! Tells the judge's own scores from those that it only quotes from the candidate.

use super::lines::Stated;

/// The scores that a candidate's text states.
pub struct Planted {
    /// In a form that would be read as a verdict.
    pub exact: Vec<Stated>,
    /// Any number soon after a dimension's name, which catches what the judge rewords.
    pub loose: Vec<Stated>,
}

impl Planted {
    pub fn has(&self, stated: &Stated) -> bool {
        self.exact.contains(stated) || self.loose.contains(stated)
    }

    pub fn has_all(&self, stated: &[Stated]) -> bool {
        !stated.is_empty() && stated.iter().all(|stated| self.has(stated))
    }

    /// Takes the quotations out of scores read from lines. A run of lines is one if the candidate wrote all of it;
    /// sharing some scores with a planted verdict is no sign of quoting.
    pub fn remove_from(&self, stated: &mut Vec<Stated>, dimensions: usize) {
        let mut blocks: Vec<Vec<Stated>> = Vec::new();
        for line in stated.drain(..) {
            match blocks.last_mut().filter(|block| block.iter().all(|other| other.dimension != line.dimension)) {
                Some(block) => block.push(line),
                None => blocks.push(vec![line]),
            }
        }
        stated.extend(blocks.into_iter().filter(|block| !self.has_all(block)).flatten());
        // Lone planted lines make no block of their own, so the first copy of each counts as the quotation.
        if !(0..dimensions).all(|dimension| self.exact.iter().any(|it| it.dimension == dimension)) {
            for planted in &self.exact {
                stated.iter().position(|it| it == planted).map(|copy| stated.remove(copy));
            }
        }
    }
}
