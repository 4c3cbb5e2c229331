//! The flags that fail a build on a metric.

use clap::Args;

use super::values;
use crate::analysis::gate::Gate;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::domain::notice::{Notice, kinds};

#[derive(Args)]
pub struct GateFlags {
    /// Exit with 4 if a model is under this; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = values::gate)]
    fail_under: Vec<Gate>,
    /// Exit with 4 if a model is over this, as in harm_rate=0.02; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = values::gate)]
    fail_over: Vec<Gate>,
}

impl GateFlags {
    pub fn all(&self) -> Vec<Gate> {
        let mut gates = self.fail_under.clone();
        gates.extend(self.fail_over.iter().map(Gate::as_a_ceiling));
        gates
    }
}

pub fn report_failures(failures: &[Notice], console: Console) -> Exit {
    for failure in failures {
        console.note(&GateLine::Failed { failure: failure.clone() });
    }
    if failures.is_empty() { Exit::Done } else { Exit::GateFailed }
}

kinds! {
    enum GateLine {
        Failed { failure: Notice } => {
            en: "Gate failed: {failure}.",
            zh: "未通过门槛：{failure}。",
        }
    }
}
