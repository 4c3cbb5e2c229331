//! The flags that say what a report opens with.

use clap::Args;

use crate::commands::presenting::PresentationRequest;
use crate::domain::notice::{Result, ensure, kinds};

#[derive(Args)]
pub struct PresentationFlags {
    /// Open with each task's scores in order of time, and mark where the protocol or the data changed
    #[arg(long)]
    trend: bool,
    /// The report's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The name to show for a model in the overview or the trend; repeat for several, in the order to show them
    #[arg(long, value_name = "MODEL=TEXT")]
    model_name: Vec<String>,
    /// The name to show for an evaluation, where NAME is a run folder, a task or a suite; repeat for several
    #[arg(long, value_name = "NAME=TEXT")]
    evaluation_name: Vec<String>,
}

impl PresentationFlags {
    pub fn request(&self) -> PresentationRequest {
        PresentationRequest {
            title: self.title.clone(),
            trend: self.trend,
            model_names: self.model_name.clone(),
            evaluation_names: self.evaluation_name.clone(),
        }
    }

    /// A format that is only data would ignore these flags.
    pub fn ensure_none_is_given(&self) -> Result<()> {
        let flags = [
            ("--trend", self.trend),
            ("--title", self.title.is_some()),
            ("--model-name", !self.model_name.is_empty()),
            ("--evaluation-name", !self.evaluation_name.is_empty()),
        ];
        for (flag, is_given) in flags {
            ensure!(!is_given, PresentationRefusal::NotInThisFormat { flag });
        }
        Ok(())
    }
}

kinds! {
    enum PresentationRefusal {
        NotInThisFormat { flag: &'static str } => {
            en: "{flag} works only with the formats html and md; leave it out, or choose one of those",
            zh: "{flag} 只适用于 html 和 md 格式；请去掉它，或改用其中一种格式",
        }
    }
}
