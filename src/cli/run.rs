//! The flags of `run` and `grade`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};

use super::Exit;
use super::report::Lang;
use super::running::{finish, forecast, is_incomplete, present};
use crate::analysis::gate::Gate;
use crate::domain::manifest::{History, JudgeOptions, Jury};
use crate::domain::notice::Result;
use crate::input::Origin;
use crate::input::dialogues::Turns;
use crate::run::{CallChoices, Candidates, DEFAULT_SHOTS, Request, Selection};
use crate::store::cache;

/// Ask models, and grade what they say
#[derive(Args)]
#[command(
    after_help = "Example:\n  clinjudge run cmb-clin --data cases.json --model qwen --model glm --judge deepseek"
)]
pub struct Run {
    #[command(flatten)]
    shared: Shared,
    /// A candidate, by its name in the config; repeat for several
    #[arg(long = "model", value_name = "NAME", required = true, display_order = 2)]
    models: Vec<String>,
    /// Take each model through each case this many times
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Protocol")]
    repeats: u32,
    /// Your own template for the candidates' messages
    #[arg(long, value_name = "FILE", help_heading = "Protocol")]
    prompt: Option<PathBuf>,
    /// Have the model reason before it answers
    #[arg(long, conflicts_with = "explain", help_heading = "Exams and suites")]
    cot: bool,
    /// Worked examples, drawn by --seed and never from the questions being scored
    #[arg(long, value_name = "PATH", help_heading = "Exams and suites")]
    examples: Option<PathBuf>,
    /// How many examples each question gets [default: 3]
    #[arg(long, value_name = "N", requires = "examples", value_parser = value_parser!(u32).range(1..=100), help_heading = "Exams and suites")]
    shots: Option<u32>,
    /// Ask N times and take the commonest answer; it needs a temperature above 0
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "explain", value_parser = value_parser!(u32).range(1..=100), help_heading = "Exams and suites")]
    votes: u32,
    /// Also ask with the options in N other orders, to see how much the order matters
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1", value_parser = value_parser!(u32).range(1..=20), help_heading = "Exams and suites")]
    shuffle_options: Option<u32>,
}

/// Grade answers that exist
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinjudge grade cmb-clin --data cases.json --answers answers.xlsx --judge deepseek\n  \
                        clinjudge grade dialogue --data chats.jsonl --judge deepseek"
)]
pub struct Grade {
    #[command(flatten)]
    shared: Shared,
    /// A file with id, answer and optionally turn and model; repeat for several
    #[arg(long, value_name = "FILE", display_order = 2)]
    answers: Vec<PathBuf>,
    /// The name for answers whose rows name no model [default: the file's name]
    #[arg(long, value_name = "NAME", display_order = 2)]
    model: Option<String>,
}

#[derive(Args)]
struct Shared {
    /// A task's or a suite's name (see `clinjudge tasks`), or your own task file
    task: String,
    /// The cases: a file, or a benchmark's folder or ZIP [default: what `fetch` has downloaded]
    #[arg(long, value_name = "PATH", display_order = 1)]
    data: Option<PathBuf>,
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
    /// A model of the config, or `lexical` (a built-in weak baseline); several make a jury
    #[arg(long = "judge", value_name = "NAME", display_order = 3)]
    judges: Vec<String>,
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
    /// Seeds --sample and the intervals, and goes to models that have send_seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The report's language [default: that of the cases]
    #[arg(long)]
    lang: Option<Lang>,
    /// Exit with 3 when more of any model's items is unscored: 5% or 0.05
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = share)]
    max_unscored: f64,
    #[command(flatten)]
    gates: Gates,
    /// How several judges' scores are combined
    #[arg(long, default_value = "mean", help_heading = "Protocol")]
    jury: JuryFlag,
    /// Have each judge give N verdicts on an answer, and average them
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100), help_heading = "Protocol")]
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
    /// Your own prompt for the judge, in tera or with { answer } placeholders
    #[arg(long, value_name = "FILE", help_heading = "Protocol")]
    judge_prompt: Option<PathBuf>,
    /// Whose answers stand in the earlier turns
    #[arg(long, default_value = "own", help_heading = "Protocol")]
    history: HistoryFlag,
    /// Which assistant messages of a logged dialogue to grade
    #[arg(long, default_value = "last", help_heading = "Protocol")]
    turns: TurnsFlag,

    #[command(flatten)]
    cost: Cost,
}

#[derive(Args)]
pub struct Cost {
    /// Show calls, tokens, cost and time, and call nothing
    #[arg(long, help_heading = "Cost")]
    pub dry_run: bool,
    /// Stop before the run folder's spending could pass this sum
    #[arg(long, value_name = "SUM", help_heading = "Cost")]
    budget: Option<f64>,
    /// Where replies are kept across runs
    #[arg(long, value_name = "DIR", default_value = cache::DEFAULT_PATH, help_heading = "Cost")]
    cache: PathBuf,
    /// Neither read nor write the cache
    #[arg(long, help_heading = "Cost")]
    no_cache: bool,
    /// Resume although base_url has changed, because the same model has moved
    #[arg(long, help_heading = "Cost")]
    endpoint_moved: bool,
    #[command(flatten)]
    queue: super::worker::QueueFlags,
}

#[derive(Args)]
pub struct Gates {
    /// Exit with 4 if a model is under this; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',')]
    fail_under: Vec<Gate>,
    /// Exit with 4 if a model is over this, as in harm_rate=0.02; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',')]
    fail_over: Vec<Gate>,
}

impl Gates {
    pub fn all(&self) -> Vec<Gate> {
        self.fail_under.iter().cloned().chain(self.fail_over.iter().map(Gate::as_a_ceiling)).collect()
    }
}

impl Cost {
    pub fn add_to(&self, request: &mut Request) {
        request.calling = CallChoices {
            cache: if self.no_cache { None } else { Some(self.cache.clone()) },
            budget: self.budget,
            workers: self.queue.workers(),
            endpoint_moved: self.endpoint_moved,
        };
        request.results.command = command_line();
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum JuryFlag {
    Mean,
    Median,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum HistoryFlag {
    Own,
    Reference,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TurnsFlag {
    Last,
    All,
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    let share =
        text.strip_suffix('%').map_or_else(|| text.parse(), |percent| percent.parse().map(|it: f64| it / 100.0));
    share
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a percentage such as 5%, or a share from 0 to 1")
}

impl Run {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let mut request = self.shared.request(Candidates::Asked(self.models));
        if let Some(examples) = self.examples {
            request.data.examples = Some(Origin::Path(examples));
            request.answering.asking.shots = self.shots.unwrap_or(DEFAULT_SHOTS);
        }
        request.answering.asking.cot = self.cot;
        request.answering.asking.votes = self.votes;
        request.answering.asking.shuffles = self.shuffle_options.unwrap_or(0);
        request.answering.repeats = self.repeats;
        request.answering.prompt = self.prompt;
        self.shared.execute(&request, json)
    }
}

impl Grade {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let files = self.answers.into_iter().map(Origin::Path).collect();
        self.shared.execute(&self.shared.request(Candidates::Supplied { files, name: self.model }), json)
    }
}

impl Shared {
    fn request(&self, candidates: Candidates) -> Request {
        let mut request = Request::new(&self.task, self.data.clone().map(Origin::Path), candidates);
        request.data.split = self.split.clone();
        request.data.key = self.key.clone().map(Origin::Path);
        request.data.labels = self.labels.clone().map(Origin::Path);
        request.data.key_points = self.key_points.clone().map(Origin::Path);
        request.data.turns = if self.turns == TurnsFlag::Last { Turns::Last } else { Turns::All };
        request.data.selection =
            self.limit.map(Selection::First).or(self.sample.map(Selection::Sample)).unwrap_or_default();
        request.answering.asking.explain = self.explain;
        request.answering.history = if self.history == HistoryFlag::Own { History::Own } else { History::Reference };
        request.judging.judges = self.judges.clone();
        request.judging.rubric = self.rubric.clone();
        request.judging.prompt = self.judge_prompt.clone();
        request.judging.options = JudgeOptions {
            jury: if self.jury == JuryFlag::Mean { Jury::Mean } else { Jury::Median },
            samples: self.judge_samples,
            by_probability: self.by_probability,
        };
        request.results.folder = self.out.clone();
        request.results.language = self.lang.map(Lang::into);
        request.results.max_unscored = self.max_unscored;
        request.results.gates = self.gates.all();
        request.seed = self.seed;
        request.config = self.config.clone();
        self.cost.add_to(&mut request);
        request
    }

    fn execute(&self, request: &Request, json: bool) -> Result<Exit> {
        if self.cost.dry_run {
            return forecast(request, json);
        }
        let finished = finish(request)?;
        present(&finished, json);
        if is_incomplete(&finished) {
            return Ok(Exit::Incomplete);
        }
        let results = finished.summary.results.iter();
        let failures = results
            .flat_map(|result| request.results.gates.iter().filter_map(|gate| gate.failure(&result.model, result)));
        Ok(Exit::after_gates(&failures.collect::<Vec<_>>()))
    }
}

fn command_line() -> String {
    crate::text::shell::command_line(
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect(),
    )
}
