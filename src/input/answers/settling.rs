//! Finds each row's case, and settles what the file leaves in doubt or refuses it.

use super::file::{AnswerEntry, AnswerFile, OtherColumn};
use super::graded_column::{self, Decision};
use super::warnings::AnswerFileWarning;
use super::{identifying, join_checks, matching, option_order, passed_over, sanity_checks};
use crate::domain::case::Case;
use crate::domain::notice::{Listed, Notice, Result};
use crate::domain::task::Task;
use crate::input::column_hints::NameHint;
use crate::input::format::field::FieldOrigin;

/// The cases that answers are for.
#[derive(Clone, Copy)]
pub struct AnsweredCases<'a> {
    pub tasks: &'a [Task],
    /// They stand task by task.
    pub cases: &'a [Case],
    /// Where each task that a file was read for stands among `tasks`, if the data has it.
    pub task_positions: &'a [Option<usize>],
}

pub struct SettledAnswers {
    pub file: AnswerFile,
    /// For each entry, the position of its case if the data has it.
    pub case_positions: Vec<Option<usize>>,
}

pub fn settle(mut file: AnswerFile, data: AnsweredCases) -> Result<SettledAnswers> {
    let mut case_positions = match find_cases(&mut file, data) {
        Ok(positions) => positions,
        // Without a column of answers, what else is wrong matters less.
        Err(refusal) => return Err(file.lacks_a_column.unwrap_or(refusal)),
    };
    let is_also_the_data = file.is_also_the_data;
    match graded_column::decide(&file, &file.joined(&case_positions, data.tasks, data.cases))? {
        Decision::AsItIs { warning } => file.warnings.extend(warning.map(Notice::from)),
        Decision::GradeInstead { columns, warning } => {
            file = file.read_again(&columns)?.unwrap_or(file);
            file.warnings.push(warning.into());
            case_positions = find_cases(&mut file, data)?;
        }
    }
    let mut relettered = option_order::find(&file, &file.joined(&case_positions, data.tasks, data.cases))?;
    if !relettered.is_empty()
        && let Some(mut in_full) = file.read_again_in_full()?
    {
        case_positions = find_cases(&mut in_full, data)?;
        file = AnswerFile { warnings: file.warnings, ..in_full };
        relettered = option_order::find(&file, &file.joined(&case_positions, data.tasks, data.cases))?;
    }
    file.is_also_the_data = is_also_the_data;
    let passed_over = passed_over::check(&file, &file.joined(&case_positions, data.tasks, data.cases))?;
    file.warnings.extend(passed_over.map(Notice::from));
    option_order::apply(&mut file, relettered);

    let joined = file.joined(&case_positions, data.tasks, data.cases);
    let mut warnings = Vec::new();
    warnings.extend(join_checks::check_order(&file, &joined, data.cases).map(Notice::from));
    warnings.extend(join_checks::check_questions(&file, &joined, data.cases)?.map(Notice::from));
    warnings.extend(join_checks::check_golds(&file, &joined)?.map(Notice::from));
    warnings.extend(sanity_checks::warnings(&file, &case_positions, data.tasks, data.cases));
    file.warnings.append(&mut warnings);
    file.source = None;
    Ok(SettledAnswers { file, case_positions })
}

/// Without the cases, only the names of the columns can say which hold the answers.
pub fn without_cases(mut file: AnswerFile) -> Result<AnswerFile> {
    let has_no_place = |entry: &AnswerEntry| entry.id.is_none() && entry.position().is_none();
    let is_unplaced = file.entries.iter().any(has_no_place);
    file = with_named_columns(file)?;
    if is_unplaced {
        file.warnings.push(AnswerFileWarning::JoinDependsOnTheData { file: file.name.clone() }.into());
    }
    Ok(file)
}

fn with_named_columns(mut file: AnswerFile) -> Result<AnswerFile> {
    let is_named = |column: &&OtherColumn| matches!(column.hint, NameHint::Model | NameHint::Prediction);
    let named: Vec<String> = file.other_columns.iter().filter(is_named).map(|column| column.name.clone()).collect();
    let is_by_its_name = file.graded_column.as_ref().is_some_and(|column| column.origin == FieldOrigin::Header);
    if let Some(refusal) = file.lacks_a_column.take() {
        if named.is_empty() {
            return Err(refusal);
        }
        file = file.read_again(&named)?.ok_or(refusal)?;
    } else if !is_by_its_name || named.is_empty() {
        return Ok(file);
    }
    let warning = AnswerFileWarning::DependsOnTheKey { file: file.name.clone(), columns: Listed::all(named) };
    file.warnings.push(warning.into());
    Ok(file)
}

fn find_cases(file: &mut AnswerFile, data: AnsweredCases) -> Result<Vec<Option<usize>>> {
    for (read_as, position) in data.task_positions.iter().enumerate() {
        let Some(task) = *position else { continue };
        let cases = &data.cases[matching::cases_of_task(data.cases, task)];
        identifying::identify(file, read_as, &data.tasks[task], cases)?;
    }
    let mut warnings = Vec::new();
    let positions = matching::case_positions(file, data.tasks, data.cases, data.task_positions, &mut warnings)?;
    for warning in warnings {
        // Each model of a file would say the same.
        if !file.warnings.contains(&warning) {
            file.warnings.push(warning);
        }
    }
    Ok(positions)
}
