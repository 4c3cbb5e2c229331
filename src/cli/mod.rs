//! The command line. Only this folder prints.
//!
//! What it prints for people is in the language of `--lang`, and in English without that flag. JSON documents are the
//! same in both.

mod allocator;
mod arguments;
mod chinese;
mod command_groups;
mod console;
mod evaluation;
mod exit;
mod flags;
mod host;
mod panics;
mod progress;
mod runtime;
mod signals;
mod subcommands;
mod tables;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;
use console::Console;
use exit::Exit;

use crate::domain::notice::Result;

/// Runs the `clinjudge` binary. It is not part of the library's API.
pub fn main() -> ExitCode {
    allocator::suit_the_files();
    let arguments = match arguments::parse() {
        Ok(arguments) => arguments,
        Err(exit) => return exit.into(),
    };
    let console = arguments.console();
    panics::hush_those_that_are_caught();
    if console.is_hosted() {
        host::watch();
    }

    match execute(arguments.command, console) {
        Ok(exit) => exit.into(),
        Err(refusal) => {
            console.error(&refusal);
            Exit::after_refusal(&refusal).into()
        }
    }
}

fn execute(command: Command, console: Console) -> Result<Exit> {
    match command {
        Command::Demo(demo) => demo.execute(console),
        Command::Init(init) => init.execute(console),
        Command::Doctor(doctor) => doctor.execute(console),
        Command::Tasks(tasks) => tasks.execute(console),
        Command::Fetch(fetch) => fetch.execute(console),
        Command::Inspect(inspect) => inspect.execute(console),
        Command::Scan(scan) => scan.execute(console),
        Command::Run(run) => run.execute(console),
        Command::Grade(grade) => grade.execute(console),
        Command::Agree(agree) => agree.execute(console),
        Command::Tune(tune) => tune.execute(console),
        Command::Audit(audit) => audit.execute(console),
        Command::KeyPoints(key_points) => key_points.execute(console),
        Command::Compare(compare) => compare.execute(console),
        Command::Report(report) => report.execute(console),
        Command::Reward(reward) => reward.execute(console),
        Command::Study(study) => study.execute(console),
        Command::Serve(serve) => serve.execute(console),
        Command::Worker(worker) => worker.execute(console),
        Command::Calls(calls) => calls.execute(console),
        Command::Cache(cache) => cache.execute(console),
        Command::Completions(completions) => Ok(completions.execute(Arguments::command())),
    }
}
