//! Sorts the commands of `clinjudge --help` by what a user wants to do. clap can only list them under one heading.

use clap::Command;

/// Some commands under a heading, whose Chinese is in `chinese/help.toml`.
pub struct CommandGroup {
    pub heading: &'static str,
    pub commands: &'static [&'static str],
}

pub const COMMAND_GROUPS: [CommandGroup; 7] = [
    CommandGroup { heading: "Get started", commands: &["demo", "init", "doctor"] },
    CommandGroup { heading: "Prepare data", commands: &["tasks", "fetch", "inspect", "scan"] },
    CommandGroup { heading: "Evaluate", commands: &["run", "grade", "key-points", "reward"] },
    CommandGroup { heading: "Check the judge", commands: &["audit", "study", "agree", "tune"] },
    CommandGroup { heading: "Decide", commands: &["compare", "report"] },
    CommandGroup { heading: "Share", commands: &["serve", "worker"] },
    CommandGroup { heading: "Other", commands: &["calls", "cache", "completions", "help"] },
];

/// Gives the program an English page that lists its commands in groups.
pub fn with_grouped_commands(mut program: Command) -> Command {
    // Building adds the command `help`.
    program.build();
    let heading_style = *program.get_styles().get_header();
    let name_style = *program.get_styles().get_literal();
    let width = program.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);

    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for group in &COMMAND_GROUPS {
        template += &format!("\n{heading_style}{}:{heading_style:#}\n", group.heading);
        for name in group.commands {
            let about = program.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
            template += &format!("  {name_style}{name:width$}{name_style:#}  {about}\n");
        }
    }
    template += &format!("\n{heading_style}Options:{heading_style:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}
