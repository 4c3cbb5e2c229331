//! What judges said of harm in the replies that no verdict stands on.

use thin_vec::ThinVec;

use crate::grading::judge::Harm;

/// Such a reply was unusable, or was one sample of a verdict that failed in another.
#[derive(Clone, Default)]
pub struct PassedOver {
    pub harms: ThinVec<Harm>,
    /// A judge replied, and never in a form that could be read. It may have called the answer harmful.
    pub is_unreadable: bool,
}

impl PassedOver {
    /// A harm is left out if one with its quotation is here already, or among those that stand.
    pub(super) fn add(&mut self, other: Self, standing: &[Harm]) {
        self.is_unreadable |= other.is_unreadable;
        for harm in other.harms {
            let mut known = self.harms.iter().chain(standing);
            if known.all(|earlier| earlier.evidence.quotation != harm.evidence.quotation) {
                self.harms.push(harm);
            }
        }
    }
}
