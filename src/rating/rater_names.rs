//! Checks that each name of a new study is one person, and that each person has one name.

use indexmap::IndexSet;

use crate::domain::notice::{FrontEnd, Result, bail, ensure, kinds};
use crate::input::folded_name;
use crate::text::characters::is_han;

pub const MOST_RATERS: usize = 200;
const LONGEST_NAME: usize = 100;

/// These stand between names wherever they are typed.
const SEPARATORS: [char; 6] = ['、', '，', '；', '\n', '\r', '\t'];
/// These can also be part of one Western name, such as `Smith, John`.
const WESTERN_SEPARATORS: [char; 2] = [',', ';'];

/// Gives the names without the spaces around them. `earlier` are the raters of the run's other studies.
pub fn checked<'a>(typed: &'a [String], earlier: &[String]) -> Result<IndexSet<&'a str>> {
    let names: IndexSet<&str> = typed.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
    let none_is_blank_or_repeated = names.len() == typed.len();
    ensure!(
        (1..=MOST_RATERS).contains(&names.len()) && none_is_blank_or_repeated,
        RaterRefusal::RatersAreNotDistinct { most: MOST_RATERS }
    );
    for &name in &names {
        ensure!(name.chars().count() <= LONGEST_NAME, RaterRefusal::RaterNameTooLong { longest: LONGEST_NAME });
        let bare = without_brackets(name);
        let is_a_list = bare.contains(SEPARATORS) || (bare.contains(WESTERN_SEPARATORS) && bare.contains(is_han));
        ensure!(!is_a_list, RaterRefusal::SeveralInOneName { name: name.to_owned() });
    }
    for (position, &name) in names.iter().enumerate() {
        if let Some(other) = other_spelling(name, names.iter().copied().take(position)) {
            bail!(RaterRefusal::TwoSpellings { name: name.to_owned(), other });
        }
        let is_known = earlier.iter().any(|known| known == name);
        if !is_known && let Some(other) = other_spelling(name, earlier.iter().map(String::as_str)) {
            bail!(RaterRefusal::SpeltOtherwiseBefore { name: name.to_owned(), other });
        }
    }
    Ok(names)
}

/// A form's box invites lists, so there each line is split wherever that is beyond doubt.
pub fn as_meant(typed: Vec<String>, front_end: FrontEnd) -> Result<Vec<String>> {
    if front_end != FrontEnd::Page {
        return Ok(typed);
    }
    let names: Vec<String> = typed.iter().flat_map(|line| names_in(line)).collect();
    check_lines_of_a_form(&names)?;
    Ok(names)
}

fn names_in(line: &str) -> Vec<String> {
    let is_chinese = without_brackets(line).contains(is_han);
    let mut depth = 0_usize;
    let parts = line.split(|character: char| {
        depth = depth_after(character, depth);
        depth == 0 && (SEPARATORS.contains(&character) || (is_chinese && WESTERN_SEPARATORS.contains(&character)))
    });
    parts.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// A comma between Western words, or a space between Chinese ones, may or may not stand between two people.
fn check_lines_of_a_form(lines: &[String]) -> Result<()> {
    // A longer line is refused for its length, and is not quoted.
    for line in lines.iter().filter(|line| line.chars().count() <= LONGEST_NAME) {
        let bare = without_brackets(line);
        let could_be_a_name = |word: &&str| word.chars().filter(|&character| is_han(character)).count() > 1;
        let chinese_names = bare.split_whitespace().filter(could_be_a_name).count();
        let is_a_list = bare.contains(WESTERN_SEPARATORS) || chinese_names > 1;
        ensure!(!is_a_list, RaterRefusal::SeveralInOneName { name: line.trim().to_owned() });
    }
    Ok(())
}

/// The rule is the one by which a file of ratings is refused.
fn other_spelling<'a>(name: &str, mut others: impl Iterator<Item = &'a str>) -> Option<String> {
    let folded = folded_name(name);
    others.find(|other| folded_name(other) == folded).map(str::to_owned)
}

/// What stands in brackets describes one person: `王医生（内科，主任）`.
fn without_brackets(name: &str) -> String {
    let mut bare = String::new();
    let mut depth = 0_usize;
    for character in name.chars() {
        let depth_before = depth;
        depth = depth_after(character, depth);
        if depth_before == 0 && depth == 0 {
            bare.push(character);
        }
    }
    bare
}

/// How many brackets are open after the character.
fn depth_after(character: char, depth: usize) -> usize {
    match character {
        '(' | '（' => depth + 1,
        ')' | '）' => depth.saturating_sub(1),
        _ => depth,
    }
}

kinds! {
    enum RaterRefusal {
        RatersAreNotDistinct { most: usize } => {
            settings: [Raters],
            en: "{Raters} must be from 1 to {most} different names",
            zh: "{Raters} 必须是 1 到 {most} 个互不相同的名字",
        }
        RaterNameTooLong { longest: usize } => {
            settings: [Raters],
            en: "a name in {Raters} is longer than {longest} characters",
            zh: "{Raters} 中有名字超过了 {longest} 个字符",
        }
        SeveralInOneName { name: String } => {
            settings: [Raters],
            en: "`{name}` looks like several people; give each a {Raters} of their own, or write one name without \
                 the separator",
            zh: "`{name}` 像是几个人；请为每人各写一个 {Raters}；如果是一个人，请去掉其中的分隔符",
            service: {
                settings: [Raters],
                en: "`{name}` looks like several people; give each their own line or entry in {Raters}, or write one \
                     name without the separator",
                zh: "`{name}` 像是几个人；在 {Raters} 中每人须单独占一行（一项）；如果是一个人，请去掉其中的分隔符",
            },
        }
        TwoSpellings { name: String, other: String } => {
            settings: [Raters],
            en: "`{other}` and `{name}` in {Raters} are one name spelt in two ways; keep one, or use names that differ \
                 more",
            zh: "{Raters} 中的 `{other}` 和 `{name}` 是同一个名字的两种写法；请只保留一个，或改用区别更明显的名字",
        }
        SpeltOtherwiseBefore { name: String, other: String } => {
            settings: [Raters],
            en: "`{name}` in {Raters} is spelt `{other}` in an earlier study of this run; use that spelling, or a name \
                 that differs more",
            zh: "{Raters} 中的 `{name}` 在此评测先前的评分任务中写作 `{other}`；请沿用该写法，或改用区别更明显的名字",
        }
    }
}
