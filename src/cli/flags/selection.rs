//! The values of `--select`.

use clap::ValueEnum;

use crate::rating::study::Selection;

#[derive(Clone, Copy, ValueEnum)]
pub enum SelectionFlag {
    Random,
    Flagged,
    Lowest,
}

impl From<SelectionFlag> for Selection {
    fn from(flag: SelectionFlag) -> Self {
        match flag {
            SelectionFlag::Random => Self::Random,
            SelectionFlag::Flagged => Self::Flagged,
            SelectionFlag::Lowest => Self::Lowest,
        }
    }
}
