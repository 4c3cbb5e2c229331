//! Lays out `--help` in Chinese. The commands, flags, defaults and values are clap's, and the words are in `help.toml`.
//!
//! clap's own layout has English headings that cannot be changed, and wraps lines only at spaces.

use std::collections::HashMap;

use clap::{Arg, Command};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::cli::command_groups::COMMAND_GROUPS;

const PROGRAM: &str = "clinjudge";
/// The name of the command that clap adds beside any others.
const HELP_COMMAND: &str = "help";
/// In `help.toml`, this stands for every command.
const EVERY_COMMAND: &str = "*";

const DESCRIPTION_INDENT: &str = "          ";

#[derive(Deserialize)]
struct HelpTexts {
    /// The Chinese for each heading of flags or of commands.
    headings: HashMap<String, String>,
    #[serde(rename = "help")]
    groups: Vec<HelpGroup>,
}

/// Texts that hold for some commands.
#[derive(Deserialize)]
struct HelpGroup {
    commands: Vec<String>,
    #[serde(flatten)]
    texts: HashMap<String, String>,
}

/// Gives the command, and every command under it, a Chinese page in place of its help.
pub fn with_chinese_pages(mut command: Command) -> Command {
    // Building adds `--help`, `--version` and the global flags to each command.
    command.build();
    HelpTexts::bundled().add_pages(command)
}

impl HelpTexts {
    fn bundled() -> Self {
        toml::from_str(include_str!("help.toml")).expect("the bundled help is valid")
    }

    fn text(&self, command: &Command, key: &str) -> Option<&str> {
        let name = full_name(command);
        let mut groups = self.groups.iter().filter(|group| group.is_for(name));
        groups.find_map(|group| group.texts.get(key)).map(String::as_str)
    }

    fn add_pages(&self, command: Command) -> Command {
        let page = self.page(&command);
        let command = command.mut_subcommands(|subcommand| {
            if subcommand.get_name() == HELP_COMMAND {
                subcommand.override_help(page.clone())
            } else {
                self.add_pages(subcommand)
            }
        });
        command.override_help(page)
    }

    fn page(&self, command: &Command) -> String {
        let mut sections = vec![self.text(command, "about").unwrap_or_default().to_owned(), usage(command)];
        if full_name(command) == PROGRAM {
            for group in &COMMAND_GROUPS {
                let heading = self.headings.get(group.heading).map_or(group.heading, String::as_str);
                let members = group.commands.iter().filter_map(|name| command.find_subcommand(name));
                sections.push(self.list_of_subcommands(heading, command, members));
            }
        } else if command.has_subcommands() {
            sections.push(self.list_of_subcommands("命令", command, command.get_subcommands()));
        }
        for (heading, mut arguments) in self.arguments_by_heading(command) {
            // Positional arguments have neither an order of display nor a long name, and so keep their order.
            arguments.sort_by_key(|argument| (argument.get_display_order(), argument.get_long()));
            let entries: Vec<String> = arguments.iter().map(|argument| self.entry(command, argument)).collect();
            sections.push(format!("{heading}：\n{}", entries.join("\n")));
        }
        sections.extend(examples(command));
        sections.extend(self.text(command, "closing").map(str::to_owned));
        sections.join("\n\n")
    }

    fn list_of_subcommands<'a>(
        &self,
        heading: &str,
        command: &Command,
        listed: impl Iterator<Item = &'a Command>,
    ) -> String {
        let width = command.get_subcommands().map(|subcommand| subcommand.get_name().len()).max().unwrap_or(0);
        let mut lines = vec![format!("{heading}：")];
        for subcommand in listed {
            let name = subcommand.get_name();
            let about =
                if name == HELP_COMMAND { self.text(command, HELP_COMMAND) } else { self.text(subcommand, "about") };
            lines.push(format!("  {name:width$}  {}", about.unwrap_or_default()));
        }
        lines.join("\n")
    }

    fn arguments_by_heading<'a>(&'a self, command: &'a Command) -> IndexMap<&'a str, Vec<&'a Arg>> {
        let mut sections = IndexMap::from([("参数", Vec::new()), ("选项", Vec::new())]);
        for argument in shown_arguments(command) {
            let heading = match argument.get_help_heading() {
                Some(english) => self.headings.get(english).map_or(english, String::as_str),
                None if argument.is_positional() => "参数",
                None => "选项",
            };
            sections.entry(heading).or_default().push(argument);
        }
        sections.retain(|_, arguments| !arguments.is_empty());
        sections
    }

    fn entry(&self, command: &Command, argument: &Arg) -> String {
        let key = key_of(argument);
        let mut description = self.text(command, &key).unwrap_or_default().to_owned();
        let mut explained_values = Vec::new();
        if argument.get_action().takes_values() {
            if let Some(default) = argument.get_default_values().first() {
                description += &format!("（默认：{}）", default.to_string_lossy());
            }
            let mut plain_values = Vec::new();
            for value in argument.get_possible_values() {
                let name = value.get_name();
                match self.text(command, &format!("{key} {name}")) {
                    Some(meaning) => explained_values.push(format!("{DESCRIPTION_INDENT}- {name}：{meaning}")),
                    None => plain_values.push(name.to_owned()),
                }
            }
            if !plain_values.is_empty() {
                description += &format!("（可选：{}）", plain_values.join("、"));
            }
        }
        for alias in argument.get_visible_aliases().unwrap_or_default() {
            description += &format!("（别名：--{alias}）");
        }

        let short_form = argument.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
        let mut lines = vec![format!("  {short_form}{argument}"), format!("{DESCRIPTION_INDENT}{description}")];
        lines.extend(explained_values);
        lines.join("\n")
    }
}

impl HelpGroup {
    fn is_for(&self, command_name: &str) -> bool {
        self.commands.iter().any(|name| name == command_name || name == EVERY_COMMAND)
    }
}

/// The words that call the command, such as `study new`. The program itself is `clinjudge`.
fn full_name(command: &Command) -> &str {
    let with_program = command.get_bin_name().unwrap_or(command.get_name());
    with_program.split_once(' ').map_or(with_program, |(_, name)| name)
}

fn shown_arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|argument| !argument.is_hide_set())
}

/// A flag goes by its long form, and a positional argument by the name of its field.
fn key_of(argument: &Arg) -> String {
    match argument.get_long() {
        Some(long) => format!("--{long}"),
        None => argument.get_id().to_string(),
    }
}

fn usage(command: &Command) -> String {
    let usage = command.clone().help_template("{usage}").render_help().to_string();
    format!("用法：{}", usage.trim())
}

/// The examples are those of the English help, which has them under a heading of one line.
fn examples(command: &Command) -> Option<String> {
    let after_help = command.get_after_help()?.to_string();
    let (_heading, examples) = after_help.split_once('\n')?;
    Some(format!("示例：\n{examples}"))
}

#[cfg(test)]
pub use tests::assert_describes_exactly;

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Asserts that `help.toml` has a text for each command and flag of the program, and for nothing else.
    pub fn assert_describes_exactly(mut program: Command) {
        program.build();
        let texts = HelpTexts::bundled();
        let mut used = BTreeSet::from(["clinjudge: closing".to_owned()]);
        let mut commands = vec![&program];
        while let Some(command) = commands.pop() {
            for key in needed_keys(command) {
                let text = texts.text(command, &key).unwrap_or_default();
                assert!(!text.is_ascii(), "`{}` has no Chinese for `{key}`", full_name(command));
                used.insert(format!("{}: {key}", full_name(command)));
                used.insert(format!("{EVERY_COMMAND}: {key}"));
            }
            for heading in shown_arguments(command).filter_map(Arg::get_help_heading) {
                assert!(texts.headings.contains_key(heading), "the heading `{heading}` has no Chinese");
            }
            commands.extend(command.get_subcommands().filter(|subcommand| subcommand.get_name() != HELP_COMMAND));
        }

        for group in &COMMAND_GROUPS {
            assert!(texts.headings.contains_key(group.heading), "the heading `{}` has no Chinese", group.heading);
        }
        for group in &texts.groups {
            for name in &group.commands {
                for key in group.texts.keys() {
                    assert!(used.contains(&format!("{name}: {key}")), "`{name}` has no `{key}`");
                }
            }
        }
    }

    fn needed_keys(command: &Command) -> Vec<String> {
        let mut keys = vec!["about".to_owned()];
        if command.has_subcommands() {
            keys.push(HELP_COMMAND.to_owned());
        }
        for argument in shown_arguments(command) {
            keys.push(key_of(argument));
            for value in argument.get_possible_values() {
                if value.get_help().is_some() {
                    keys.push(format!("{} {}", key_of(argument), value.get_name()));
                }
            }
        }
        keys
    }
}
