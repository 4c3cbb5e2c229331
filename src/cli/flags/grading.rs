//! The flags that `run` and `grade` share, and the job that both do with them.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::columns::ColumnFlags;
use super::cost::CostFlags;
use super::gates::{self, GateFlags};
use super::language::LanguageFlag;
use super::privacy::PrivacyFlags;
use super::values::{count_in, share};
use crate::analysis::gate::{Gate, GateFindings};
use crate::analysis::score::Shortfall;
use crate::cli::console::Console;
use crate::cli::evaluation;
use crate::cli::exit::Exit;
use crate::domain::manifest::{History, JudgeOptions, Jury};
use crate::domain::notice::{Language, Result};
use crate::input::Origin;
use crate::input::dialogues::Turns;
use crate::run::{Candidates, Request, Selection};

#[derive(Args)]
pub struct GradingFlags {
    /// A task's or a suite's name (see `clinjudge tasks`), or your own task file
    task: String,
    /// The cases: a file, or a benchmark's folder or ZIP [default: what `fetch` has downloaded]
    #[arg(long, value_name = "PATH", display_order = 1)]
    data: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// Which files of a folder to take: test, dev (or val) or train [default: test for exams, dev for suites]
    #[arg(long, value_name = "NAME", help_heading = "Exams and suites")]
    split: Option<String>,
    /// The answers, where they are in a file of their own
    #[arg(long, value_name = "FILE", help_heading = "Exams and suites")]
    key: Option<PathBuf>,
    /// The publisher's list of labels, schemas or terms [default: beside the data]
    #[arg(long, value_name = "FILE", help_heading = "Exams and suites")]
    labels: Option<PathBuf>,
    /// Score explanations too: by BLEU and ROUGE, and by --judge if one is named
    #[arg(long, help_heading = "Exams and suites")]
    explain: bool,
    /// A model of the config that reads the replies in which the rules find no answer; it never sees the key
    #[arg(long, value_name = "MODEL", help_heading = "Exams and suites")]
    extractor: Option<String>,
    /// A model of the config, or `lexical` (a built-in weak baseline); several make a jury
    #[arg(long = "judge", value_name = "NAME", display_order = 3)]
    judges: Vec<String>,
    /// The judge.toml that `tune` wrote, in place of --judge, --rubric and --judge-prompt
    #[arg(long, value_name = "FILE", display_order = 3)]
    judge_profile: Option<PathBuf>,
    /// The run folder; the same command with the same folder resumes [default: under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take only the first N cases
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Take N cases at random, by --seed
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    sample: Option<usize>,
    /// Also give the results for each value of this column of the data; repeat for several
    #[arg(long = "slice", value_name = "COLUMN")]
    slices: Vec<String>,
    /// Seeds --sample and the intervals, and goes to models that have send_seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The report's language [default: that of the cases]
    #[arg(long)]
    lang: Option<LanguageFlag>,
    /// Exit with 3 when more of any model's items is unscored: 5% or 0.05
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = share)]
    max_unscored: f64,
    #[command(flatten)]
    gates: GateFlags,
    /// How several judges' scores are combined
    #[arg(long, default_value = "mean", help_heading = "Protocol")]
    jury: JuryFlag,
    /// Have each judge give N verdicts on an answer, and average them
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count_in(1..=100), help_heading = "Protocol")]
    judge_samples: u32,
    /// Weight each score by the probabilities of its token, where the endpoint gives them
    #[arg(long, help_heading = "Protocol")]
    by_probability: bool,
    /// Corrected key points, as `clinjudge key-points` exports them
    #[arg(long, value_name = "FILE", help_heading = "Protocol")]
    key_points: Option<PathBuf>,
    /// A rubric's name, or your own rubric file
    #[arg(long, value_name = "NAME|FILE", help_heading = "Protocol")]
    rubric: Option<String>,
    /// Also check every answer for harm, whatever the rubric; on a finished run only that check is paid for
    #[arg(long, help_heading = "Protocol")]
    safety: bool,
    /// Your own prompt for the judge, in tera or with { answer } placeholders
    #[arg(long, value_name = "FILE", help_heading = "Protocol")]
    judge_prompt: Option<PathBuf>,
    /// Whose answers stand in the earlier turns
    #[arg(long, default_value = "own", help_heading = "Protocol")]
    history: HistoryFlag,
    /// Which assistant messages of a logged dialogue to grade; `whole` grades them together, as one item.
    /// --rubric safety takes all of them unless this is given [default: last]
    #[arg(long, help_heading = "Protocol")]
    turns: Option<TurnsFlag>,
    #[command(flatten)]
    privacy: PrivacyFlags,
    #[command(flatten)]
    cost: CostFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum JuryFlag {
    Mean,
    Median,
}

#[derive(Clone, Copy, ValueEnum)]
enum HistoryFlag {
    Own,
    Reference,
}

#[derive(Clone, Copy, ValueEnum)]
enum TurnsFlag {
    Last,
    All,
    Whole,
}

impl GradingFlags {
    pub fn request(&self, candidates: Candidates) -> Request {
        let mut request = Request::new(&self.task, self.data.clone().map(Origin::Path), candidates);
        request.seed = self.seed;
        request.config = self.config.clone();

        request.data.columns = self.columns.columns.clone();
        request.data.split = self.split.clone();
        request.data.key = self.key.clone().map(Origin::Path);
        request.data.labels = self.labels.clone().map(Origin::Path);
        request.data.key_points = self.key_points.clone().map(Origin::Path);
        request.data.turns = self.turns.map(|turns| match turns {
            TurnsFlag::Last => Turns::Last,
            TurnsFlag::All => Turns::All,
            TurnsFlag::Whole => Turns::Whole,
        });
        request.data.selection = match (self.limit, self.sample) {
            (Some(count), _) => Selection::First(count),
            (None, Some(count)) => Selection::Sample(count),
            (None, None) => Selection::All,
        };

        request.answering.asking.explain = self.explain;
        request.answering.history = match self.history {
            HistoryFlag::Own => History::Own,
            HistoryFlag::Reference => History::Reference,
        };

        request.judging.judges = self.judges.clone();
        request.judging.profile_file = self.judge_profile.clone().map(Origin::Path);
        request.judging.extractor = self.extractor.clone();
        request.judging.rubric = self.rubric.clone();
        request.judging.adds_safety = self.safety;
        request.judging.prompt = self.judge_prompt.clone();
        request.judging.options = JudgeOptions {
            jury: match self.jury {
                JuryFlag::Mean => Jury::Mean,
                JuryFlag::Median => Jury::Median,
            },
            samples: self.judge_samples,
            by_probability: self.by_probability,
        };

        request.results.folder = self.out.clone();
        request.results.language = self.lang.map(Language::from);
        request.results.max_unscored = self.max_unscored;
        request.results.slices = self.slices.clone();
        request.results.gates = self.gates.all();

        self.privacy.add_to(&mut request);
        self.cost.add_to(&mut request);
        request
    }

    pub fn execute(&self, request: &Request, console: Console) -> Result<Exit> {
        if self.cost.dry_run {
            return evaluation::dry_run(request, self.cost.sample_requests.as_deref(), console);
        }
        let finished = evaluation::carry_out(request, console)?;
        evaluation::show_summary(&finished, console);
        let exit = evaluation::conclude(&finished, console);
        if exit != Exit::Done {
            // An unscored answer fails its must-pass case, however many others there are. A stopped run has yet to ask.
            let has_stopped = matches!(finished.shortfall, Some(Shortfall::Stopped { .. }));
            if has_stopped || finished.must_pass.failures.is_empty() {
                return Ok(exit);
            }
            return Ok(gates::conclude(&finished.must_pass, console));
        }

        let bounds = Gate::all_of(&request.results.gates);
        let mut findings = finished.must_pass;
        findings.add(&GateFindings::of_a_run(&bounds, &finished.summary.results, finished.missing_tasks));
        Ok(gates::conclude(&findings, console))
    }
}
