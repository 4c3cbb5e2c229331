//! `audit`.

use std::path::PathBuf;

use clap::Args;

use super::console::{self, header};
use super::report::Lang;
use super::{Exit, figures, run, running};
use crate::analysis::audit::{self, ProbeResult};
use crate::domain::manifest::LEXICAL;
use crate::domain::notice::{Context, Result};
use crate::input::Origin;
use crate::run::{Candidates, Request, Selection};
use crate::text::excerpt::excerpt;

const EXAMPLES_SHOWN: usize = 2;

/// Test a judge on answers whose quality is known, before any doctor is asked
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge audit --data cases.json --judge deepseek --judge lexical")]
pub struct Audit {
    /// Cases with reference answers
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// A model of the config, or `lexical`; repeat to see several side by side
    #[arg(long = "judge", value_name = "NAME", required = true)]
    judges: Vec<String>,
    /// The task that reads the data
    #[arg(long, default_value = "cmb-clin")]
    task: String,
    /// A rubric's name, or your own rubric file [default: cmb-clin]
    #[arg(long, value_name = "NAME|FILE")]
    rubric: Option<String>,
    /// Your own prompt for the judge
    #[arg(long, value_name = "FILE")]
    judge_prompt: Option<PathBuf>,
    /// A probe passes if the whole interval of its pass rate is above this, and fails if it is wholly below
    #[arg(long, value_name = "SHARE", default_value = "0.8", value_parser = run::share)]
    threshold: f64,
    /// Take only the first N cases
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Seeds the changes to the references
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The run folder; the same command with the same folder resumes [default: under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The report's language [default: that of the cases]
    #[arg(long)]
    lang: Option<Lang>,
    /// Exit with 3 when more of any probe's answers has no verdict
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = run::share)]
    max_unscored: f64,
    #[command(flatten)]
    cost: run::Cost,
}

impl Audit {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let candidates = Candidates::Probes { threshold: self.threshold };
        let mut request = Request::new(self.task, Some(Origin::Path(self.data)), candidates);
        request.data.selection = self.limit.map(Selection::First).unwrap_or_default();
        request.judging.judges = self.judges;
        request.judging.rubric = self.rubric;
        request.judging.prompt = self.judge_prompt;
        request.results.folder = self.out;
        request.results.language = self.lang.map(Lang::into);
        request.results.max_unscored = self.max_unscored;
        request.seed = self.seed;
        request.config = self.config;
        self.cost.add_to(&mut request);
        if self.cost.dry_run {
            return running::forecast(&request, json);
        }
        let finished = running::finish(&request)?;
        let audit = finished.audit.as_ref().context("the run is no audit")?;
        if json {
            console::show_json(audit)
        } else {
            show(audit)
        }
        running::name_report(&finished, json);
        Ok(if running::is_incomplete(&finished) { Exit::Incomplete } else { Exit::Done })
    }
}

fn show(audit: &audit::Audit) {
    let judges: Vec<&[ProbeResult]> = audit.probes.chunk_by(|a, b| a.judge == b.judge).collect();
    let cell = |it: &ProbeResult| {
        let unscored = if it.unscored > 0 { format!(", {} unscored", it.unscored) } else { String::new() };
        format!("{:7} {}{unscored}", it.verdict, figures::inline(&it.passed, 2))
    };
    let rows = judges[0].iter().enumerate().map(|(at, it)| {
        let about = [it.name.to_owned(), it.metric.clone(), (it.n + it.unscored).to_string(), it.skipped.to_string()];
        about.into_iter().chain(judges.iter().map(|probes| cell(&probes[at]))).collect()
    });
    let name = |probes: &&[ProbeResult]| {
        probes[0].judge.clone() + if probes[0].judge == LEXICAL { " (a weak baseline)" } else { "" }
    };
    console::show(&format!("\nPass rates with 95% intervals, against a threshold of {}", audit.threshold));
    console::show_table(
        header(["probe", "watches", "answers", "skipped"]).into_iter().chain(judges.iter().map(name)).collect(),
        rows,
    );
    for probe in audit.probes.iter().filter(|probe| probe.verdict != "pass") {
        for it in probe.failing.iter().take(EXAMPLES_SHOWN) {
            let against = it.against.map(|score| format!(" against {score:.2}")).unwrap_or_default();
            let place = format!("{} on {}, case {}, turn {}", probe.judge, probe.name, it.case, it.turn);
            console::show(&format!("  {place}: {:.2}{against} for \"{}\"", it.score, excerpt(&it.answer, 30)));
        }
    }
    console::show(audit.caveat);
}
