//! Reads the command line, and answers a request for help or a mistake in the language that it asks for.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use super::chinese::{help, usage_errors};
use super::command_groups::with_grouped_commands;
use super::console::{Console, ResultFormat};
use super::exit::Exit;
use super::flags::language::LanguageFlag;
use super::subcommands::{
    agree, audit, cache, calls, compare, completions, demo, doctor, fetch, grade, init, inspect, key_points, report,
    reward, run, scan, serve, study, tasks, tune, worker,
};
use crate::domain::notice::Language;

/// Grades language models' clinical answers.
#[derive(Parser)]
#[command(name = "clinjudge", version, after_help = "Start with `clinjudge demo`, which needs no key and no network.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    json: bool,
    /// For the Python package: print everything as lines of JSON, and stop when standard input ends
    #[arg(long, hide = true)]
    hosted: bool,
    // A command that writes a report or a study has a `lang` of its own. clap gives both the same value.
    /// The language of what is printed [default: en]
    #[arg(long, global = true)]
    lang: Option<LanguageFlag>,
}

#[derive(Subcommand)]
pub enum Command {
    Demo(demo::DemoCommand),
    Init(init::InitCommand),
    Doctor(doctor::DoctorCommand),
    Tasks(tasks::TasksCommand),
    Fetch(fetch::FetchCommand),
    Inspect(inspect::InspectCommand),
    Scan(scan::ScanCommand),
    Run(run::RunCommand),
    Grade(grade::GradeCommand),
    Agree(agree::AgreeCommand),
    Tune(tune::TuneCommand),
    Audit(audit::AuditCommand),
    KeyPoints(key_points::KeyPointsCommand),
    Compare(compare::CompareCommand),
    Report(report::ReportCommand),
    Reward(reward::RewardCommand),
    Study(study::StudyCommand),
    Serve(serve::ServeCommand),
    Worker(worker::WorkerCommand),
    Calls(calls::CallsCommand),
    Cache(cache::CacheCommand),
    Completions(completions::CompletionsCommand),
}

impl Arguments {
    pub fn console(&self) -> Console {
        let language = self.lang.map(Language::from).unwrap_or_default();
        let format = if self.hosted {
            ResultFormat::Hosted
        } else if self.json {
            ResultFormat::Json
        } else {
            ResultFormat::Text
        };
        Console::new(language, format)
    }
}

/// Where there is nothing to execute, this prints the help, the version or the mistake, and says how to exit.
pub fn parse() -> Result<Arguments, Exit> {
    let words: Vec<OsString> = std::env::args_os().collect();
    Arguments::try_parse_from(&words).map_err(|error| explain(error, &words))
}

fn explain(error: clap::Error, words: &[OsString]) -> Exit {
    let (language, other_words) = take_out_language(words);
    let command = match language {
        Language::English => with_grouped_commands(Arguments::command()),
        Language::Chinese => help::with_chinese_pages(Arguments::command()),
    };
    // Help is looked for without `--lang`, because clap's `help` command takes no flags.
    let error = match command.try_get_matches_from(other_words) {
        Err(help) if is_help(&help) => help,
        _ => error,
    };

    let is_a_mistake = error.use_stderr();
    if language == Language::Chinese && is_a_mistake && !is_help(&error) {
        Console::new(language, ResultFormat::Text).error(&usage_errors::describe(&error));
    } else {
        _ = error.print();
    }
    if is_a_mistake { Exit::Refused } else { Exit::Done }
}

fn is_help(error: &clap::Error) -> bool {
    matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand)
}

/// Finds `--lang` without clap, which stops at the first mistake or `--help` and so may not have come to it.
fn take_out_language(words: &[OsString]) -> (Language, Vec<&OsString>) {
    let mut language = Language::default();
    let mut other_words = Vec::new();
    let mut rest = words;
    while let [word, after_word @ ..] = rest
        && word != "--"
    {
        if let Some((chosen, after_flag)) = leading_language_flag(rest) {
            language = chosen;
            rest = after_flag;
        } else {
            other_words.push(word);
            rest = after_word;
        }
    }
    other_words.extend(rest);
    (language, other_words)
}

/// The language and the words that follow, if these words begin with a valid `--lang`.
fn leading_language_flag(words: &[OsString]) -> Option<(Language, &[OsString])> {
    let (code, rest) = match words {
        [flag, code, rest @ ..] if flag == "--lang" => (code.to_str()?, rest),
        [word, rest @ ..] => (word.to_str()?.strip_prefix("--lang=")?, rest),
        [] => return None,
    };
    let ignore_case = false;
    let flag = LanguageFlag::from_str(code, ignore_case).ok()?;
    Some((flag.into(), rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::command_groups::COMMAND_GROUPS;

    fn language_of(command_line: &str) -> Language {
        let words: Vec<OsString> = command_line.split(' ').map(OsString::from).collect();
        let (language, _) = take_out_language(&words);
        language
    }

    #[test]
    fn the_language_is_found_in_a_command_line_that_cannot_be_parsed() {
        assert_eq!(language_of("clinjudge --lang zh rnu"), Language::Chinese);
        assert_eq!(language_of("clinjudge run --nonsense --lang=zh"), Language::Chinese);
        assert_eq!(language_of("clinjudge --lang zh run --lang en"), Language::English);
        assert_eq!(language_of("clinjudge run --lang fr"), Language::English);
        assert_eq!(language_of("clinjudge run --lang"), Language::English);
        assert_eq!(language_of("clinjudge report -- --lang zh"), Language::English);
    }

    #[test]
    fn every_command_is_in_one_group_of_the_help() {
        let program = with_grouped_commands(Arguments::command());
        let mut commands: Vec<&str> = program.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped: Vec<&str> = COMMAND_GROUPS.iter().flat_map(|group| group.commands).copied().collect();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(commands, grouped);
    }

    #[test]
    fn every_command_and_flag_has_chinese_help_and_none_is_left_over() {
        help::assert_describes_exactly(Arguments::command());
    }
}
