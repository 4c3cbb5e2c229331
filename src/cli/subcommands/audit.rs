//! `audit`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::columns::ColumnFlags;
use crate::cli::flags::cost::CostFlags;
use crate::cli::flags::language::LanguageFlag;
use crate::cli::flags::privacy::PrivacyFlags;
use crate::cli::flags::values::share;
use crate::cli::{evaluation, tables};
use crate::domain::notice::{Context, Language, Result, kinds};
use crate::input::Origin;
use crate::run::{Candidates, Request, Selection};

const EXAMPLES: &str = "Examples:
  clinjudge audit --data cases.json --judge deepseek --judge lexical
  clinjudge audit --rubric safety --judge deepseek";

/// Test a judge on answers whose quality is known, before any doctor is asked
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct AuditCommand {
    /// Cases with reference answers; --rubric safety has built-in ones
    #[arg(long, value_name = "PATH", required_unless_present = "rubric")]
    data: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// A model of the config, or `lexical`; repeat to see several side by side
    #[arg(long = "judge", value_name = "NAME", required_unless_present = "judge_profile")]
    judges: Vec<String>,
    /// The judge.toml that `tune` wrote, in place of --judge, --rubric and --judge-prompt
    #[arg(long, value_name = "FILE")]
    judge_profile: Option<PathBuf>,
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
    #[arg(long, value_name = "SHARE", default_value = "0.8", value_parser = share)]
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
    lang: Option<LanguageFlag>,
    /// Exit with 3 when more of any probe's answers has no verdict
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = share)]
    max_unscored: f64,
    #[command(flatten)]
    privacy: PrivacyFlags,
    #[command(flatten)]
    cost: CostFlags,
}

impl AuditCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let request = self.request();
        if self.cost.dry_run {
            return evaluation::dry_run(&request, self.cost.sample_requests.as_deref(), console);
        }
        let finished = evaluation::carry_out(&request, console)?;
        let audit = finished.audit.as_ref().context(AuditCommandRefusal::NoAudit)?;
        if console.wants_json() {
            console.show_json(audit);
        } else {
            tables::audit::show(audit, console);
        }
        Ok(evaluation::conclude(&finished, console))
    }

    fn request(&self) -> Request {
        let candidates = Candidates::Probes { threshold: self.threshold };
        let mut request = Request::new(&self.task, self.data.clone().map(Origin::Path), candidates);
        request.seed = self.seed;
        request.config = self.config.clone();
        request.data.columns = self.columns.columns.clone();
        request.data.selection = self.limit.map_or(Selection::All, Selection::First);
        request.judging.judges = self.judges.clone();
        request.judging.profile_file = self.judge_profile.clone().map(Origin::Path);
        request.judging.rubric = self.rubric.clone();
        request.judging.prompt = self.judge_prompt.clone();
        request.results.folder = self.out.clone();
        request.results.language = self.lang.map(Language::from);
        request.results.max_unscored = self.max_unscored;
        self.privacy.add_to(&mut request);
        self.cost.add_to(&mut request);
        request
    }
}

kinds! {
    enum AuditCommandRefusal {
        NoAudit => {
            en: "the run is no audit",
            zh: "这次评测不是评审模型检验",
        }
    }
}
