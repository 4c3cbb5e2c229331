//! The form that starts a run: its controls, in their order.
//!
//! A new control is one line here. Its label and its field's name are its setting's. It may have a hint,
//! `form_FIELD_hint` in `reports/strings/*/run_form.toml`, and the words of a choice are `form_FIELD_VALUE` there.

use crate::domain::notice::Setting;

/// What a control takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    File,
    Files,
    Text,
    /// A list, with an entry on each line.
    Lines,
    WholeNumber,
    Number,
    /// A box that sends `true`.
    Tick,
    /// The choice must be made.
    One(Choices),
    /// The first choice, whose words are `form_FIELD_unset`, sends nothing.
    OneOrNone(Choices),
    Several(Choices),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choices {
    Tasks,
    Models,
    Judges,
    Rubrics,
    Words(&'static [&'static str]),
}

pub struct Control {
    pub setting: Setting,
    pub input: Input,
}

pub struct Section {
    /// The key of its heading. A section that has one is folded away.
    pub heading: Option<&'static str>,
    pub controls: &'static [Control],
}

pub const SECTIONS: &[Section] = &[
    Section { heading: None, controls: USUAL },
    Section { heading: Some("form_section_files"), controls: READING_THE_FILES },
    Section { heading: Some("form_section_identifiers"), controls: IDENTIFIERS },
    Section { heading: Some("form_section_asking"), controls: ASKING },
    Section { heading: Some("form_section_grading"), controls: GRADING },
    Section { heading: Some("form_section_gates"), controls: GATES },
];

const USUAL: &[Control] = &[
    control(Setting::RunName, Input::Text),
    control(Setting::Task, Input::One(Choices::Tasks)),
    control(Setting::Data, Input::File),
    control(Setting::Model, Input::Several(Choices::Models)),
    control(Setting::Answers, Input::Files),
    control(Setting::Judge, Input::Several(Choices::Judges)),
    control(Setting::Limit, Input::WholeNumber),
    control(Setting::Budget, Input::Number),
    control(Setting::Batch, Input::Tick),
    control(Setting::MaskIdentifiers, Input::Tick),
];

const READING_THE_FILES: &[Control] = &[
    control(Setting::Column, Input::Lines),
    control(Setting::Key, Input::File),
    control(Setting::Labels, Input::File),
];

const IDENTIFIERS: &[Control] = &[
    control(Setting::Identifiers, Input::File),
    control(Setting::IdentifierColumn, Input::Lines),
    control(Setting::ReplaceIds, Input::Tick),
    control(Setting::SendIdentifiers, Input::Tick),
];

const ASKING: &[Control] = &[
    control(Setting::History, Input::OneOrNone(Choices::Words(&["reference"]))),
    control(Setting::Patient, Input::OneOrNone(Choices::Models)),
    control(Setting::Examiner, Input::OneOrNone(Choices::Models)),
    control(Setting::MaxTurns, Input::WholeNumber),
    control(Setting::Repeats, Input::WholeNumber),
    control(Setting::Seed, Input::WholeNumber),
    control(Setting::Revision, Input::Lines),
    control(Setting::Examples, Input::File),
    control(Setting::Cot, Input::Tick),
    control(Setting::Explain, Input::Tick),
];

const GRADING: &[Control] = &[
    control(Setting::Rubric, Input::OneOrNone(Choices::Rubrics)),
    control(Setting::JudgeProfile, Input::File),
    control(Setting::Safety, Input::Tick),
    control(Setting::Turns, Input::OneOrNone(Choices::Words(&["last", "all", "whole"]))),
    control(Setting::KeyPoints, Input::File),
    control(Setting::Extractor, Input::OneOrNone(Choices::Models)),
    control(Setting::Slice, Input::Lines),
];

const GATES: &[Control] = &[
    control(Setting::FailUnder, Input::Lines),
    control(Setting::FailOver, Input::Lines),
    control(Setting::MustPass, Input::Lines),
    control(Setting::MaxUnscored, Input::Text),
];

const fn control(setting: Setting, input: Input) -> Control {
    Control { setting, input }
}

pub fn controls() -> impl Iterator<Item = &'static Control> {
    SECTIONS.iter().flat_map(|section| section.controls)
}

pub fn input_of(field: &str) -> Option<Input> {
    controls().find(|control| control.field() == field).map(|control| control.input)
}

impl Control {
    pub fn field(&self) -> &'static str {
        self.setting.field().expect("a setting on a form has a field")
    }
}
