//! Further names that a rating study hides from its raters: `blind_names` in the config, and those of an organiser.

use crate::domain::notice::{Result, ensure, kinds};
use crate::text::excerpt::excerpt;

const MOST_NAMES: usize = 200;
/// These limits count characters. A single one would be hidden in every word that has it.
const SHORTEST_NAME: usize = 2;
const LONGEST_NAME: usize = 60;
const SEPARATORS: [char; 4] = ['、', '，', '；', '\n'];

/// Gives the names that an organiser has typed, of which one line may hold several.
pub fn as_meant(typed: &[String]) -> Result<Vec<String>> {
    let parts = typed.iter().flat_map(|line| line.split(SEPARATORS).flat_map(|part| part.split([',', ';'])));
    let mut names = Vec::new();
    for name in parts.map(str::trim).filter(|name| !name.is_empty()) {
        ensure!(
            (SHORTEST_NAME..=LONGEST_NAME).contains(&name.chars().count()),
            BlindNamesRefusal::TypedOfWrongLength {
                name: excerpt(name, LONGEST_NAME),
                shortest: SHORTEST_NAME,
                longest: LONGEST_NAME,
            }
        );
        add(&mut names, &[name.to_owned()])?;
    }
    Ok(names)
}

pub fn add(names: &mut Vec<String>, further: &[String]) -> Result<()> {
    for name in further {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    ensure!(names.len() <= MOST_NAMES, BlindNamesRefusal::TooManyInAStudy { most: MOST_NAMES });
    Ok(())
}

pub fn check(file: &str, names: &[String]) -> Result<()> {
    ensure!(names.len() <= MOST_NAMES, BlindNamesRefusal::TooMany { file: file.to_owned(), most: MOST_NAMES });
    for name in names {
        ensure!(
            (SHORTEST_NAME..=LONGEST_NAME).contains(&name.trim().chars().count()),
            BlindNamesRefusal::WrongLength {
                file: file.to_owned(),
                name: excerpt(name, LONGEST_NAME),
                shortest: SHORTEST_NAME,
                longest: LONGEST_NAME,
            }
        );
        let is_a_list = name.contains(SEPARATORS);
        ensure!(!is_a_list, BlindNamesRefusal::ListInOneName { file: file.to_owned(), name: name.clone() });
    }
    Ok(())
}

kinds! {
    enum BlindNamesRefusal {
        TooMany { file: String, most: usize } => {
            en: "{file}: blind_names has more than {most} names; keep those of the models that are rated",
            zh: "{file}：blind_names 中的名称超过了 {most} 个；请只保留待评模型的名称",
        }
        WrongLength { file: String, name: String, shortest: usize, longest: usize } => {
            en: "{file}: blind_names has `{name}`; a name must have {shortest} to {longest} characters",
            zh: "{file}：blind_names 中有 `{name}`；每个名称应有 {shortest} 到 {longest} 个字符",
        }
        TypedOfWrongLength { name: String, shortest: usize, longest: usize } => {
            settings: [BlindNames],
            en: "{BlindNames} has `{name}`; a name must have {shortest} to {longest} characters",
            zh: "{BlindNames} 中有 `{name}`；每个名称应有 {shortest} 到 {longest} 个字符",
        }
        TooManyInAStudy { most: usize } => {
            settings: [BlindNames],
            en: "a study takes at most {most} names in {BlindNames}; keep those of the models that are rated",
            zh: "一个评分任务的 {BlindNames} 最多 {most} 个；请只保留待评模型的名称",
        }
        ListInOneName { file: String, name: String } => {
            en: "{file}: blind_names has `{name}`, which looks like several; write them as [\"one\", \"other\"]",
            zh: "{file}：blind_names 中的 `{name}` 像是多个名称；请写成 [\"名称一\", \"名称二\"]",
        }
    }
}
