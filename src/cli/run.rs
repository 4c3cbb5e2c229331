//! `run` and `grade`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum, value_parser};

use super::report::Lang;
use super::{Exit, console, progress, results};
use crate::gate::Floor;
use crate::input::dialogues::Turns;
use crate::manifest::History;
use crate::quiz::Asking;
use crate::run::{self, Candidates, Event, Finished, Listener, Origin, Request, RunError, Selection, Stop, StopReason};
use crate::{cache, folder};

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
    /// A model of the config, or `lexical` (a built-in weak baseline); several are averaged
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
    /// Exit with 4 if a model is under this; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',')]
    fail_under: Vec<Floor>,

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

    /// Show calls, tokens, cost and time, and call nothing
    #[arg(long, help_heading = "Cost")]
    dry_run: bool,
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
        let request = self.shared.request(Candidates::Asked(self.models));
        let shots = self.examples.as_ref().map_or(0, |_| self.shots.unwrap_or(3));
        let asking = Asking {
            cot: self.cot,
            shots,
            votes: self.votes,
            shuffles: self.shuffle_options.unwrap_or(0),
            ..request.asking
        };
        self.shared.execute(
            &Request { repeats: self.repeats, prompt: self.prompt, examples: self.examples, asking, ..request },
            json,
        )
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
        Request {
            judges: self.judges.clone(),
            split: self.split.clone(),
            key: self.key.clone(),
            labels: self.labels.clone(),
            asking: Asking { explain: self.explain, ..Asking::default() },
            config: self.config.clone(),
            rubric: self.rubric.clone(),
            judge_prompt: self.judge_prompt.clone(),
            history: if self.history == HistoryFlag::Own { History::Own } else { History::Reference },
            turns: if self.turns == TurnsFlag::Last { Turns::Last } else { Turns::All },
            selection: self.limit.map(Selection::First).or(self.sample.map(Selection::Sample)).unwrap_or_default(),
            seed: self.seed,
            out: self.out.clone(),
            cache: (!self.no_cache).then(|| self.cache.clone()),
            budget: self.budget,
            floors: self.fail_under.clone(),
            endpoint_moved: self.endpoint_moved,
            language: self.lang.map(Lang::into),
            command: command_line(),
            ..Request::new(&self.task, self.data.clone().map(Origin::Path), candidates)
        }
    }

    fn execute(&self, request: &Request, json: bool) -> Result<Exit> {
        if self.dry_run {
            let forecast = runtime()?.block_on(run::forecast(request, &progress::listener()))?;
            if json {
                console::show_json(&forecast)
            } else {
                results::show_forecast(&forecast)
            }
            return Ok(Exit::Done);
        }
        let finished = finish(request)?;
        present(&finished, json);
        if is_incomplete(&finished, self.max_unscored) {
            return Ok(Exit::Incomplete);
        }
        let results = finished.summary.results.iter();
        let failures =
            results.flat_map(|result| self.fail_under.iter().filter_map(|floor| floor.failure(&result.model, result)));
        Ok(Exit::after_gates(&failures.collect::<Vec<_>>()))
    }
}

/// One thread keeps up with thousands of calls a second, and wakes no other.
pub fn runtime() -> Result<tokio::runtime::Runtime, RunError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.context("cannot start").map_err(RunError::Unexpected)
}

pub fn finish(request: &Request) -> Result<Finished, RunError> {
    let (listener, stop, runtime) = (progress::listener(), Stop::default(), runtime()?);
    let finished = runtime.block_on(async {
        // Past a limit on file size, a write must fail so that it can be reported, not kill the process.
        #[cfg(unix)]
        let _kept = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(libc::SIGXFSZ));
        tokio::spawn(stop_on_signal(stop.clone(), listener.clone()));
        run::run(request, &listener, &stop).await
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    finished
}

async fn stop_on_signal(stop: Stop, listener: Listener) {
    signal().await;
    stop.raise(StopReason::Interrupted);
    listener(Event::Notice(
        "Stopping once the calls in flight are saved. Press Ctrl-C again to abandon them.".to_owned(),
    ));
    signal().await;
    std::process::exit(Exit::Incomplete as i32);
}

async fn signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            Ok(()) = tokio::signal::ctrl_c() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

pub fn present(finished: &Finished, json: bool) {
    if json {
        console::show_json(&finished.summary)
    } else {
        results::show_summary(&finished.summary)
    }
    finished.summary.warnings.iter().for_each(|warning| console::warn(warning));
    if finished.is_written {
        let line = format!("Report: {}", finished.folder.file(folder::REPORT).display());
        if json { console::note(&line) } else { console::show(&line) }
    }
}

/// Says why, if it is.
fn is_incomplete(finished: &Finished, max_unscored: f64) -> bool {
    if let Some(reason) = &finished.summary.stopped {
        console::note(&format!("Stopped early: {reason}. The same command resumes."));
    } else if let Some((result, share)) = finished.summary.worst_unscored().filter(|(_, share)| *share > max_unscored) {
        console::note(&format!(
            "Incomplete: {:.1}% of {}'s items are unscored, more than --max-unscored allows. {} gives each one's cause, \
             and the same command retries failed calls.",
            share * 100.0,
            result.model,
            finished.folder.file(folder::ITEMS).display()
        ));
    } else if finished.is_written {
        return false;
    }
    true
}

fn command_line() -> String {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:%,@+".contains(c);
    let quoted = words.iter().map(|word| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.clone(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    });
    std::iter::once("clinjudge".to_owned()).chain(quoted).collect::<Vec<_>>().join(" ")
}
