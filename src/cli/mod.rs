//! The command line. Only this module prints.

mod agree;
mod agreement_tables;
mod audit;
mod cache;
mod compare;
mod console;
mod demo;
mod doctor;
mod fetch;
mod figures;
mod key_points;
mod leaderboard;
mod progress;
mod report;
mod results;
mod run;
mod running;
mod serve;
mod setup;
mod study;
mod worker;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Grades language models' clinical answers.
#[derive(Parser)]
#[command(name = "clinjudge", version, after_help = "Start with `clinjudge demo`, which needs no key and no network.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Init(setup::Init),
    Doctor(doctor::Doctor),
    Tasks(setup::Tasks),
    Fetch(fetch::Fetch),
    Run(run::Run),
    Grade(run::Grade),
    Agree(agree::Agree),
    Audit(audit::Audit),
    KeyPoints(key_points::KeyPoints),
    Compare(compare::Compare),
    Report(report::Report),
    Study(study::Study),
    Serve(serve::Serve),
    Worker(worker::Worker),
    Cache(cache::Cache),
    Completions(setup::Completions),
}

/// The exit codes that scripts rely on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Unexpected = 1,
    Refused = 2,
    Incomplete = 3,
    GateFailed = 4,
}

impl Exit {
    fn after_gates(failures: &[crate::domain::notice::Notice]) -> Self {
        failures.iter().for_each(|failure| console::note(&format!("Gate failed: {failure}.")));
        if failures.is_empty() { Self::Done } else { Self::GateFailed }
    }
}

/// Runs the `clinjudge` binary. It is not part of the library's API.
pub fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    hush_cache_panics();
    let outcome = match command {
        Command::Demo(demo) => demo.execute(json),
        Command::Init(init) => init.execute(json),
        Command::Tasks(tasks) => tasks.execute(json),
        Command::Fetch(fetch) => fetch.execute(json),
        Command::Run(run) => run.execute(json),
        Command::Grade(grade) => grade.execute(json),
        Command::Agree(agree) => agree.execute(json),
        Command::Audit(audit) => audit.execute(json),
        Command::KeyPoints(points) => points.execute(json),
        Command::Compare(compare) => compare.execute(json),
        Command::Report(report) => report.execute(json),
        Command::Doctor(doctor) => doctor.execute(json),
        Command::Study(study) => study.execute(json),
        Command::Serve(serve) => serve.execute(json),
        Command::Worker(worker) => worker.execute(),
        Command::Completions(completions) => Ok(completions.execute(<Cli as clap::CommandFactory>::command())),
        Command::Cache(cache) => cache.execute(json),
    };
    let exit = outcome.unwrap_or_else(|error| {
        console::note(&format!("error: {error:#}"));
        if error.is_unexpected() { Exit::Unexpected } else { Exit::Refused }
    });
    ExitCode::from(exit as u8)
}

/// sled panics on some damaged files. The cache catches that and reports it in plain words.
fn hush_cache_panics() {
    let default = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::store::cache::is_at_work()
            && !panic.location().is_some_and(|location| location.file().contains("sled-"))
        {
            default(panic);
        }
    }));
}
