//! Keeps the cases of different tasks apart, where they have the same ids.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notices::{NAMES_LISTED, RatingFileRefusal, RatingFileWarning};
use super::rows::RatedRow;
use crate::analysis::agreement::{Ratings, Vocabulary, id_in_task};
use crate::domain::notice::{Listed, Refusal, Result};
use crate::input::format::file::InputFile;
use crate::input::format::row::ANY_SOURCE;

/// People also use a `task` column for their own batches, so it decides only where it names a task that was judged.
pub fn tell_apart(
    file: &InputFile,
    rows: &mut Vec<RatedRow>,
    vocabulary: &Vocabulary,
    ratings: &mut Ratings,
) -> Result<()> {
    let judged = &vocabulary.judged;
    let is_of_another_task = |row: &RatedRow| row.task.as_ref().is_some_and(|task| !judged.tasks.contains(task));
    if !judged.tasks.is_empty() && rows.iter().any(is_of_another_task) {
        let other_rows = rows.iter().filter(|row| is_of_another_task(row));
        let others: IndexSet<String> = other_rows.filter_map(|row| row.task.clone()).collect();
        let (file_name, tasks) = (file.name.clone(), Listed::first(NAMES_LISTED, others));
        if rows.iter().any(|row| row.task.is_some() && !is_of_another_task(row)) {
            let count = rows.extract_if(.., |row| is_of_another_task(row)).count();
            file.warn(RatingFileWarning::OtherTasksLeftOut { file: file_name, count, tasks });
        } else {
            let judged = Listed::first(NAMES_LISTED, &judged.tasks);
            file.warn(RatingFileWarning::OtherTaskNames { file: file_name, tasks, judged });
        }
    }

    let mut shared_ids = ids_in_several_tasks(rows);
    if vocabulary.is_for_judges {
        ratings.tasks.extend(rows.iter().filter_map(|row| row.task.clone()));
        ratings.ids_in_several_tasks.extend(shared_ids.iter().cloned());
    } else if let Some(case) = shared_ids.iter().filter(|case| judged.has_case(case)).min() {
        let refusal = Refusal::new(RatingFileRefusal::JudgesLackTasks { case: case.clone() });
        return Err(refusal.context(file.as_context()));
    }
    shared_ids.extend(judged.ids_in_several_tasks.iter().cloned());
    for row in rows {
        let Some(case) = row.case.as_mut().filter(|case| shared_ids.contains(*case)) else { continue };
        let Some(task) = &row.task else {
            let flag = file.flag("task", ANY_SOURCE);
            let refusal = Refusal::new(RatingFileRefusal::CaseOfSeveralTasks { case: case.clone(), flag });
            return Err(refusal.context(row.place.in_file(&file.name)));
        };
        *case = id_in_task(task, case);
    }
    Ok(())
}

/// The ids that one rater has rated under two tasks.
fn ids_in_several_tasks(rows: &[RatedRow]) -> FxHashSet<String> {
    let mut first_tasks = FxHashMap::default();
    let mut ids = FxHashSet::default();
    for row in rows {
        let (Some(case), Some(task)) = (&row.case, &row.task) else { continue };
        let subject = (case, row.turn, &row.model, row.repeat, &row.dimension, &row.rater);
        if *first_tasks.entry(subject).or_insert(task) != task {
            ids.insert(case.clone());
        }
    }
    ids
}
