//! What a user says about a file's columns, as `ROLE.NAME=SOURCE`.

use std::fmt;

use crate::domain::notice::{Context, FrontEnd, Listed, Result, Setting, Suggestion, Wording, Words, ensure, kinds};
use crate::text::excerpt::excerpt;
use crate::text::names::loose;
use crate::text::shell;

const MOST_CHOICES: usize = 200;
const LONGEST_CHOICE: usize = 500;
const LONGEST_QUOTE: usize = 60;

/// Which of a command's files a choice is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnRole {
    Data,
    Answers,
    Key,
    Human,
    Judged,
}

impl ColumnRole {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Answers => "answers",
            Self::Key => "key",
            Self::Human => "human",
            Self::Judged => "judged",
        }
    }

    /// Any name can be a dimension's, so a file of ratings has no closed list of columns.
    pub(super) fn takes_any_name(self) -> bool {
        matches!(self, Self::Human | Self::Judged)
    }
}

/// Where one of our columns stands in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnChoice {
    pub role: ColumnRole,
    /// Our name for the column, as it was typed.
    pub name: String,
    /// A header or a dotted path. It is empty to say that the file has no such column.
    pub source: String,
}

impl ColumnChoice {
    pub fn new(role: ColumnRole, name: &str, source: &str) -> Self {
        Self { role, name: name.to_owned(), source: source.to_owned() }
    }

    /// Reads choices for a command whose files have these `roles`.
    pub fn parse_all(texts: &[String], roles: &[ColumnRole]) -> Result<Vec<Self>> {
        ensure!(texts.len() <= MOST_CHOICES, ColumnChoiceRefusal::TooMany { most: MOST_CHOICES });
        let mut choices: Vec<Self> = Vec::new();
        for text in texts {
            let choice = Self::parse(text, roles)?;
            if choices.contains(&choice) {
                continue;
            }
            let is_a_second_source = choices.iter().any(|earlier| earlier.is_for_the_column_of(&choice));
            ensure!(!is_a_second_source || choice.may_repeat(), ColumnChoiceRefusal::SecondSource { choice });
            choices.push(choice);
        }
        Ok(choices)
    }

    fn parse(text: &str, roles: &[ColumnRole]) -> Result<Self> {
        let quoted = || excerpt(text, LONGEST_QUOTE);
        let malformed = || ColumnChoiceRefusal::Malformed { text: quoted() };
        let (target, source) = text.split_once(['=', '＝']).with_context(malformed)?;
        let (role, name) = target.split_once('.').with_context(malformed)?;
        ensure!(!loose(name).is_empty(), malformed());
        ensure!(text.chars().count() <= LONGEST_CHOICE, ColumnChoiceRefusal::TooLong { most: LONGEST_CHOICE });
        let role = roles.iter().find(|known| known.as_str() == loose(role)).with_context(|| {
            let roles = Listed::all(roles.iter().map(|role| role.as_str()));
            ColumnChoiceRefusal::NoFileOfThatRole { text: quoted(), roles }
        })?;
        Ok(Self::new(*role, name.trim(), source.trim()))
    }

    fn is_for_the_column_of(&self, other: &Self) -> bool {
        self.role == other.role && loose(&self.name) == loose(&other.name)
    }

    /// A table can have a column for each model, for each rater, or for each passage.
    fn may_repeat(&self) -> bool {
        self.role.takes_any_name()
            || (self.role != ColumnRole::Key && matches!(&*loose(&self.name), "answer" | "passages"))
    }
}

/// A message shows a choice as the user would type it.
impl Words for ColumnChoice {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let value = format!("{}.{}={}", self.role.as_str(), self.name, self.source);
        match wording.front_end {
            FrontEnd::CommandLine => write!(out, "--column {}", shell::quoted(&value)),
            FrontEnd::Api => write!(out, "`columns={value}`"),
            FrontEnd::Page => {
                let label = Setting::Column.words(wording);
                out.write_str(&wording.choose(format!("`{value}` in {label}"), format!("`{value}`（填入{label}）")))
            }
        }
    }
}

kinds! {
    pub enum ColumnChoiceRefusal {
        Malformed { text: String } => {
            settings: [Column],
            en: "{Column} `{text}` is not of the form ROLE.NAME=SOURCE; write it like answers.answer=result.text",
            zh: "{Column} `{text}` 不是“角色.名称=来源”的形式；请参照 answers.answer=result.text 填写",
        }
        NoFileOfThatRole { text: String, roles: Listed } => {
            settings: [Column],
            en: "{Column} `{text}` is for no file that is read here; begin it with one of: {roles}",
            zh: "{Column} `{text}` 没有对应到这里读取的任何文件；请以下列之一开头：{roles}",
        }
        SecondSource { choice: ColumnChoice } => {
            settings: [Column],
            en: "{choice} gives a column a second source; keep one {Column} for it",
            zh: "{choice} 给同一列指定了第二个来源；这一列只能保留一个 {Column}",
        }
        TooMany { most: usize } => {
            settings: [Column],
            en: "{Column} can be given at most {most} times",
            zh: "{Column} 最多只能指定 {most} 次",
        }
        TooLong { most: usize } => {
            settings: [Column],
            en: "a {Column} can have at most {most} characters",
            zh: "一个 {Column} 最多只能有 {most} 个字符",
        }
        UnknownName { name: String, suggestion: Suggestion } => {
            settings: [Column],
            en: "{Column} names `{name}`, which is no column that is read from this file; {suggestion}",
            zh: "{Column} 中的 `{name}` 不是从这个文件读取的列；{suggestion}",
        }
        NoSuchSource { source: String, present: Listed } => {
            settings: [Column],
            en: "no row has `{source}`, which {Column} names (the first row has {present})",
            zh: "没有一行含有 {Column} 指定的 `{source}`（第一行现有：{present}）",
        }
        /// This is a warning, since another file can have that source.
        OneSourceAbsent { file: String, source: String } => {
            settings: [Column],
            en: "{file} has no `{source}`, which {Column} names",
            zh: "{file} 中没有 {Column} 指定的 `{source}`",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(texts: &[&str]) -> Result<Vec<ColumnChoice>, String> {
        let texts: Vec<String> = texts.iter().map(|&text| text.to_owned()).collect();
        ColumnChoice::parse_all(&texts, &[ColumnRole::Data, ColumnRole::Answers]).map_err(|refusal| refusal.english())
    }

    #[test]
    fn a_source_may_hold_dots_and_equals_signs_or_be_empty() {
        let expected = [
            ColumnChoice::new(ColumnRole::Answers, "answer", "gpt-3.5 (t=0)"),
            ColumnChoice::new(ColumnRole::Data, "id", ""),
        ];
        assert_eq!(parsed(&["answers.answer=gpt-3.5 (t=0)", "Data.id="]).unwrap(), expected);
        assert_eq!(expected[0].english(), "--column 'answers.answer=gpt-3.5 (t=0)'");
    }

    #[test]
    fn a_choice_that_could_not_take_effect_is_refused() {
        assert!(parsed(&["answer=reply"]).unwrap_err().contains("ROLE.NAME=SOURCE"));
        assert!(parsed(&["data.=reply"]).unwrap_err().contains("ROLE.NAME=SOURCE"));
        assert!(parsed(&["human.case=no"]).unwrap_err().contains("one of: data, answers"));
        assert!(parsed(&["data.id=a", "data.ID=b"]).unwrap_err().contains("second source"));
        assert_eq!(parsed(&["answers.answer=a", "answers.answer=b"]).unwrap().len(), 2);
    }
}
