//! Knows a multiple-choice exam that was given to a judged task, which would ask its questions without their options.

use super::columns::ID;
use super::exam_keys::OTHER_KEY;
use super::exam_options::{self, OPTIONS};
use super::exams::{FEWEST_OPTIONS, KEY, QUESTION};
use super::format::file::InputFile;
use super::format::place::Place;
use super::format::row::Row;
use crate::domain::key::{Letters, Options};
use crate::domain::notice::{Refusal, Result, Verbatim, bail, kinds};
use crate::domain::task::Task;

const ROWS_LOOKED_AT: usize = 200;
/// Columns that are only called A, B, C may be models' answers. Without a key it takes this many, all of them short.
const FEWEST_BARE_OPTIONS: usize = 4;
const LONGEST_BARE_OPTION: usize = 100;

/// Any file passes under a task that has a key.
pub fn refuse_under_a_judged_task(file: &InputFile, task: &Task) -> Result<()> {
    if task.is_judged()
        && let Some(place) = first_exam_question(file)
    {
        bail!(ExamSignRefusal::ExamUnderAJudgedTask { file: file.name.clone(), place, task: task.name.clone() });
    }
    Ok(())
}

fn first_exam_question(file: &InputFile) -> Option<Place> {
    // This copy has no log in common with the file, and none of its chosen columns, which are for another reader.
    let mut plain = InputFile::from_bytes(file.name.clone(), []);
    plain.bytes = file.bytes.clone();

    let mut found = None;
    let mut rows_seen = 0;
    // A refusal is the only way to stop early. Whatever is wrong with the file, the task's own reader will say.
    _ = plain.for_each_row(&[&ID, &QUESTION, &OPTIONS, &KEY], |row| {
        rows_seen += 1;
        if is_an_exam_question(row) {
            found = Some(row.place.clone());
        }
        if found.is_some() || rows_seen == ROWS_LOOKED_AT {
            return Err(Refusal::new(Verbatim(String::new())));
        }
        Ok(())
    });
    found
}

fn is_an_exam_question(row: &Row) -> bool {
    // A conversation holds all that its model was shown.
    if row.named("messages").is_some() {
        return false;
    }
    let Ok(options) = exam_options::of_row(row) else { return false };
    // A logged completion has `choices` too, but each is an object.
    let are_texts = options.iter().all(|(_, text)| !text.starts_with('{'));
    if options.iter().count() < FEWEST_OPTIONS || !are_texts {
        return false;
    }
    if calls_them_options(row) {
        return true;
    }
    match [&KEY, &OTHER_KEY].into_iter().find_map(|column| row.text(column).ok().flatten()) {
        Some(key) if key.parse::<u8>().is_err() => names_options(&key, &options),
        _ => are_many_and_short(&options),
    }
}

/// Whether the columns' names say more than a letter, as `options`, `option_a` and `选项A` do.
fn calls_them_options(row: &Row) -> bool {
    let names_an_option = |key: &str| key.len() > 1 && exam_options::letter_named_by(key).is_some();
    row.has(&OPTIONS) || row.fields.iter().any(|field| names_an_option(&field.key))
}

fn names_options(key: &str, options: &Options) -> bool {
    let offered = options.letters();
    Letters::from_key(key).is_some_and(|letters| letters.union(offered) == offered)
}

fn are_many_and_short(options: &Options) -> bool {
    options.iter().count() >= FEWEST_BARE_OPTIONS
        && options.iter().all(|(_, text)| text.chars().count() <= LONGEST_BARE_OPTION)
}

kinds! {
    pub enum ExamSignRefusal {
        ExamUnderAJudgedTask { file: String, place: Place, task: String } => {
            settings: [Task],
            en: "{file} is a multiple-choice exam ({place} has options), and {task} would have it judged as open \
                 questions, without them. Choose `exam` as {Task}, with no judge; or remove the options, if open \
                 questions are meant",
            zh: "{file} 是选择题试卷（{place}带有选项），而 {task} 会丢掉选项，把它当作开放式问题交给评审评分。\
                 请把 {Task} 改为 `exam`，且不要指定评审；若确实要当作开放式问题，请删去选项",
        }
    }
}
