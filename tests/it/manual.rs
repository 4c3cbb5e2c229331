//! The manual stays true to the program: its links lead somewhere, and its commands have the flags that it shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::project::Project;

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = Vec::new();
    for folder in [root.to_owned(), root.join("docs")] {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(path);
            }
        }
    }
    pages
}

fn without_code_blocks(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The names by which GitHub links to a page's headings.
fn anchors(page: &Path) -> BTreeSet<String> {
    let mut anchors = BTreeSet::new();
    for line in without_code_blocks(page).lines().filter(|line| line.starts_with('#')) {
        let mut anchor = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        anchor.retain(|character| character.is_alphanumeric() || character == '-' || character == '_');
        anchors.insert(anchor);
    }
    anchors
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\((?<file>[^)#:]*)(#(?<anchor>[^)]+))?\)").unwrap();
    let mut checked = 0;
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&without_code_blocks(&page)) {
            let target = match &found["file"] {
                "" => page.clone(),
                file => page.parent().unwrap().join(file),
            };
            let is_there = match found.name("anchor") {
                Some(anchor) => target.exists() && anchors(&target).contains(anchor.as_str()),
                None => target.exists(),
            };
            if !is_there {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} links were found");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_command_in_the_manual_has_the_flags_that_it_is_shown_with() {
    // After a slash, the name is the end of a path.
    let program = "[^/]clinjudge";
    let subcommand = "(?<command>(study|cache) [a-z][a-z-]+|[a-z][a-z-]+)";
    let command_line = Regex::new(&format!(r"{program} {subcommand}(?<rest> [^\n`#|&]*)")).unwrap();
    let flag = Regex::new(r" (--[a-z][a-z-]+)").unwrap();
    let project = Project::empty();
    let mut help_by_command = BTreeMap::new();
    let mut unknown = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap().replace("\\\n", " ");
        for shown in command_line.captures_iter(&text) {
            let command = &shown["command"];
            for used in flag.captures_iter(&shown["rest"]) {
                let help = help_by_command
                    .entry(command.to_owned())
                    .or_insert_with(|| project.run(&format!("{command} --help")).exits(0).stdout);
                if !flag.captures_iter(help).any(|offered| offered[1] == used[1]) {
                    unknown.push(format!("{}: {command} {}", page.display(), &used[1]));
                }
            }
        }
    }
    assert!(help_by_command.len() > 10, "only {:?} were found", help_by_command.keys());
    assert!(unknown.is_empty(), "{unknown:#?}");
}

#[test]
fn the_help_lists_commands_by_what_they_are_for() {
    let project = Project::empty();
    let english = project.run("--help").exits(0).stdout;
    for words in ["Check the judge:\n  audit ", "Decide:\n  compare ", "--json"] {
        assert!(english.contains(words), "no {words} in {english}");
    }
    let chinese = project.run("help --lang zh").exits(0).stdout;
    for words in ["检验评审模型：\n  audit ", "得出结论：\n  compare ", "--json"] {
        assert!(chinese.contains(words), "no {words} in {chinese}");
    }
}
