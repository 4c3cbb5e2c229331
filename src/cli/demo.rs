//! `demo`: the whole job offline, on the bundled model-written examples.

use std::path::PathBuf;

use clap::Args;

use super::report::Lang;
use super::{Exit, agreement_tables, console, progress, running};
use crate::commands::{agree, reporting};
use crate::domain::manifest::LEXICAL;
use crate::domain::notice::Result;
use crate::input::Origin;
use crate::run::{Candidates, Request};

const CASES: Origin = Origin::Bundled { name: "cases.json", bytes: include_bytes!("../../examples/demo/cases.json") };
const ANSWERS: Origin =
    Origin::Bundled { name: "answers.jsonl", bytes: include_bytes!("../../examples/demo/answers.jsonl") };

const RATINGS: Origin =
    Origin::Bundled { name: "ratings.csv", bytes: include_bytes!("../../examples/demo/ratings.csv") };

const NEXT_STEPS: &str = "
To grade real models:
  clinjudge init     writes clinjudge.toml; put your endpoints and models in it
  clinjudge run cmb-clin --data cases.json --model qwen --judge deepseek --dry-run
Leave out --dry-run once the cost looks right.";

/// Grade bundled examples, with no key and no network
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge demo --lang en")]
pub struct Demo {
    /// The run folder
    #[arg(long, value_name = "DIR", default_value = "runs/demo")]
    out: PathBuf,
    /// The report's language [default: zh, as the cases are]
    #[arg(long)]
    lang: Option<Lang>,
}

impl Demo {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let candidates = Candidates::Supplied { files: vec![ANSWERS], name: None };
        let mut request = Request::new("cmb-clin", Some(CASES), candidates);
        request.judging.judges = vec![LEXICAL.to_owned()];
        request.results.folder = Some(self.out);
        request.results.language = self.lang.map(Lang::into);
        request.results.command = "clinjudge demo".to_owned();
        let finished = running::finish(&request)?;
        let study = agree::Request::new(vec![RATINGS], Some(finished.folder.path.clone()));
        let (agreement, folder) = agree::agree(&study, &progress::listener())?;
        reporting::refresh(&folder, &crate::settings::assets::Assets::new(None))?;
        running::present(&finished, json);
        if !json {
            console::show(
                "\nCan that judge be trusted? `agree` checks it against ratings: here model-labelled examples, not doctors'.",
            );
            agreement_tables::show_judge(&agreement.results);
        }
        if json {
            console::note(NEXT_STEPS)
        } else {
            console::show(NEXT_STEPS)
        }
        Ok(if finished.is_written { Exit::Done } else { Exit::Incomplete })
    }
}
