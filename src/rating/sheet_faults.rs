//! Refuses returned sheets for all that is wrong with them at once, so that one round of corrections is enough.

use std::fmt;

use crate::domain::notice::{Refusal, Result, Wording, Words, bail, kinds};

const MOST_LISTED: usize = 30;

/// Each fault says where it is.
#[derive(Debug, Clone, Default)]
pub struct SheetFaults {
    listed: Vec<Refusal>,
    count: usize,
}

impl SheetFaults {
    pub fn add(&mut self, fault: Refusal) {
        self.count += 1;
        if self.listed.len() < MOST_LISTED {
            self.listed.push(fault);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn refuse_if_any(mut self) -> Result<()> {
        match self.count {
            0 => Ok(()),
            1 => Err(self.listed.remove(0)),
            count => bail!(SeveralFaults::NothingWasRead { count, faults: self }),
        }
    }
}

impl Words for SheetFaults {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        for fault in &self.listed {
            out.write_str("\n")?;
            fault.write(wording, out)?;
        }
        if self.count > self.listed.len() {
            out.write_str("\n…")?;
        }
        Ok(())
    }
}

kinds! {
    enum SeveralFaults {
        NothingWasRead { count: usize, faults: SheetFaults } => {
            en: "nothing was taken; correct these {count} places:{faults}",
            zh: "未读入任何评分；请改正以下 {count} 处：{faults}",
        }
    }
}
