//! The flags with which `report` shows what `compare` finds.

use clap::Args;

use super::gates::GateFlags;
use super::values::share;
use crate::analysis::compare::CompareOptions;
use crate::domain::gates::Gates;

#[derive(Args)]
#[command(next_help_heading = "Gates")]
pub struct ReportGateFlags {
    /// List the answers that changed most against this model, and exit with 4 if any model is significantly worse
    #[arg(long, value_name = "MODEL")]
    baseline: Option<String>,
    /// Compare with the baseline although the judge, its rubric or the way of asking differ
    #[arg(long, requires = "baseline")]
    mix_protocols: bool,
    #[command(flatten)]
    gates: GateFlags,
    /// The gates are not passed when more of any model's items is unscored [default: as each run was given]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_unscored: Option<f64>,
}

impl ReportGateFlags {
    pub fn gates(&self) -> Gates {
        Gates { max_unscored: self.max_unscored, ..self.gates.all() }
    }

    pub fn comparing(&self) -> CompareOptions {
        let (baseline, mix_protocols) = (self.baseline.clone(), self.mix_protocols);
        CompareOptions { baseline, mix_protocols, ..CompareOptions::default() }
    }
}
