//! `blind_names` in the config: further names that a rating study hides from its raters.

use crate::domain::notice::{Result, ensure, kinds};
use crate::text::excerpt::excerpt;

const MOST_NAMES: usize = 200;
/// These limits count characters. A single one would be hidden in every word that has it.
const SHORTEST_NAME: usize = 2;
const LONGEST_NAME: usize = 60;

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
        let is_a_list = name.contains(['、', '，', '；']);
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
        ListInOneName { file: String, name: String } => {
            en: "{file}: blind_names has `{name}`, which looks like several; write them as [\"one\", \"other\"]",
            zh: "{file}：blind_names 中的 `{name}` 像是多个名称；请写成 [\"名称一\", \"名称二\"]",
        }
    }
}
