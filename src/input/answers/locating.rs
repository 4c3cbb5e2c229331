//! Looks in the columns that are not read for the cases' questions or ids, before rows are taken in order.

use rustc_hash::FxHashSet;

use super::evidence::{POSITION, POSITION_FROM_1, PROMPT};
use super::file::{AnswerEntry, AnswerFile, SAMPLE};
use super::prompt_index::{Prompt, PromptIndex, TurnAt};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::case::Case;
use crate::domain::notice::{Listed, Result, bail};
use crate::domain::task::Task;
use crate::input::column_hints;
use crate::input::columns::ID;
use crate::input::format::plain_id::plain_id;

/// Fewer numbers than this can be the data's ids by chance, as scores from 1 to 5 can.
const FEWEST_NUMBERS_THAT_SETTLE: usize = 8;

/// The entries of one task, by their positions in the file, with that task's cases.
struct TaskRows<'a> {
    numbers: Vec<usize>,
    cases: &'a [Case],
}

/// Gives the rows of the task at `read_as` the prompts or the ids that other columns hold. It returns the index of the
/// questions if it had to build one.
pub fn locate(file: &mut AnswerFile, read_as: usize, task: &Task, cases: &[Case]) -> Result<Option<PromptIndex>> {
    if file.spare_columns.is_empty() {
        return Ok(None);
    }
    let is_of_the_task = |&number: &usize| file.entries[number].task == Some(read_as);
    let rows = TaskRows { numbers: (0..file.entries.len()).filter(is_of_the_task).collect(), cases };
    let Some(first) = rows.numbers.first().map(|&number| &file.entries[number]) else { return Ok(None) };
    let has_ids = first.id.is_some();
    let has_positions = first.position().is_some();
    let is_checked_already = has_ids && (first.prompt().is_some() || !task.fields.is_empty());
    if is_checked_already || questions_tell_the_cases(file, &rows) {
        return Ok(None);
    }
    let columns = columns_of_texts(file, &rows);
    let mut index = None;
    let may_have_prompts = first.prompt().is_some() || !columns.is_empty();
    if may_have_prompts && !file.disowns(&PROMPT) && cases.iter().any(|case| !case.question().is_empty()) {
        let built = PromptIndex::new(task, cases)?;
        if find_prompts(file, &rows, &columns, &built)? {
            return Ok(Some(built));
        }
        index = Some(built);
    }
    if !has_ids && !has_positions && !file.disowns(&ID) {
        find_ids(file, &rows)?;
    }
    Ok(index)
}

fn sample<'a>(file: &'a AnswerFile, rows: &TaskRows) -> Vec<&'a AnswerEntry> {
    rows.numbers.iter().take(SAMPLE).map(|&number| &file.entries[number]).collect()
}

/// Whether the rows repeat questions word for word, and no two cases share one of those.
fn questions_tell_the_cases(file: &AnswerFile, rows: &TaskRows) -> bool {
    let repeated: FxHashSet<&str> = sample(file, rows).iter().filter_map(|entry| entry.question.as_deref()).collect();
    let found = rows.cases.iter().filter(|case| repeated.contains(case.question())).count();
    !repeated.is_empty() && found == repeated.len()
}

/// The columns with words. Rows with ids are only checked, which is worth an index only for words that seldom repeat.
fn columns_of_texts(file: &AnswerFile, rows: &TaskRows) -> Vec<usize> {
    let sample = sample(file, rows);
    let has_texts = |&column: &usize| {
        let cells = sample.iter().filter_map(|entry| entry.spare_cell(column));
        let texts: FxHashSet<&str> = cells.filter(|text| text.len() > 1 && text.parse::<f64>().is_err()).collect();
        if sample[0].id.is_none() { !texts.is_empty() } else { 2 * texts.len() > sample.len() }
    };
    (0..file.spare_columns.len()).filter(has_texts).collect()
}

/// What the sampled rows ask, if their prompts are made of their own and these columns.
struct PromptReading {
    columns: Vec<usize>,
    /// For each row, the turns that fit it best.
    fits: Vec<Vec<TurnAt>>,
    /// How many rows it ties to a turn of their own.
    told_apart: usize,
}

impl PromptReading {
    fn new(columns: Vec<usize>, sample: &[&AnswerEntry], index: &PromptIndex) -> Self {
        let best_fits = |entry: &&AnswerEntry| index.best_fits(&Prompt::new(&prompt_with(entry, &columns)));
        let fits: Vec<Vec<TurnAt>> = sample.iter().map(best_fits).collect();
        let single = sample.iter().zip(&fits).filter(|(_, fits)| fits.len() == 1);
        let told_apart = single.map(|(entry, fits)| (entry.model, fits[0])).collect::<FxHashSet<_>>().len();
        Self { columns, fits, told_apart }
    }

    fn has_questions(&self) -> bool {
        2 * self.fits.iter().filter(|fits| !fits.is_empty()).count() > self.fits.len()
    }

    fn tells_the_cases(&self) -> bool {
        2 * self.told_apart > self.fits.len()
    }

    fn contradicts(&self, other: &Self) -> bool {
        let differs =
            |(own, theirs): &(&Vec<TurnAt>, &Vec<TurnAt>)| own.len() == 1 && theirs.len() == 1 && own != theirs;
        2 * self.fits.iter().zip(&other.fits).filter(differs).count() > self.fits.len()
    }
}

fn prompt_with(entry: &AnswerEntry, columns: &[usize]) -> String {
    let cells = columns.iter().filter_map(|&column| entry.spare_cell(column));
    entry.prompt().into_iter().chain(cells).collect::<Vec<_>>().join("\n")
}

/// Says whether the rows now have prompts that tell their cases.
fn find_prompts(file: &mut AnswerFile, rows: &TaskRows, columns: &[usize], index: &PromptIndex) -> Result<bool> {
    let sample = sample(file, rows);
    let own = PromptReading::new(Vec::new(), &sample, index);
    if own.tells_the_cases() {
        return Ok(true);
    }
    let mut readings: Vec<_> = columns.iter().map(|&column| PromptReading::new(vec![column], &sample, index)).collect();
    readings.retain(PromptReading::has_questions);
    readings.sort_by_key(|reading| std::cmp::Reverse(reading.told_apart));
    let mut readings = readings.into_iter();
    let Some(mut best) = readings.next() else { return Ok(false) };
    if let Some(other) = readings.find(|other| other.tells_the_cases() && other.contradicts(&best)) {
        if sample[0].id.is_some() {
            return Ok(false);
        }
        let as_prompt = |reading: &PromptReading| file.flag("prompt", &file.spare_columns[reading.columns[0]]);
        let flags = Listed::all([as_prompt(&best), as_prompt(&other)]);
        bail!(AnswerFileRefusal::QuestionsInTwoColumns { file: file.name.clone(), flags });
    }
    // Questions that are worded alike are told apart by a description or by options, which may stand elsewhere.
    for &column in columns {
        if best.told_apart < sample.len() && !best.columns.contains(&column) {
            let wider = PromptReading::new([best.columns.as_slice(), &[column]].concat(), &sample, index);
            if wider.told_apart > best.told_apart {
                best = wider;
            }
        }
    }
    if !best.tells_the_cases() {
        return Ok(false);
    }
    for &number in &rows.numbers {
        let entry = &mut file.entries[number];
        let prompt = prompt_with(entry, &best.columns);
        if let Some(evidence) = &mut entry.evidence {
            evidence.prompt = Some(prompt);
            entry.question = None;
        }
    }
    for &column in &best.columns {
        file.note_use(column, "prompt");
    }
    Ok(true)
}

/// What a column with another value for each case could be.
struct Numbering {
    column: usize,
    /// Which of our columns it would be.
    role: &'static str,
    values: Vec<String>,
    is_beyond_doubt: bool,
}

fn find_ids(file: &mut AnswerFile, rows: &TaskRows) -> Result<()> {
    let ids: FxHashSet<&str> = rows.cases.iter().map(|case| case.id.as_str()).collect();
    let columns = 0..file.spare_columns.len();
    let numberings: Vec<Numbering> = columns.filter_map(|column| numbering(file, rows, column, &ids)).collect();
    let Some(first) = numberings.iter().find(|numbering| numbering.is_beyond_doubt).or(numberings.first()) else {
        return Ok(());
    };
    let is_contradicted = numberings.iter().any(|other| other.is_beyond_doubt && other.values != first.values);
    if !first.is_beyond_doubt || is_contradicted {
        let flag = |numbering: &Numbering| file.flag(numbering.role, &file.spare_columns[numbering.column]);
        let (flags, in_order) = (Listed::all(numberings.iter().map(flag)), file.flag("id", ""));
        bail!(AnswerFileRefusal::NumberedOtherwise { file: file.name.clone(), flags, in_order });
    }
    for (&number, id) in rows.numbers.iter().zip(&first.values) {
        file.entries[number].id = Some(id.clone());
    }
    file.note_use(first.column, "id");
    let column = file.spare_columns[first.column].clone();
    file.warnings.push(AnswerFileWarning::IdsInAnotherColumn { file: file.name.clone(), column }.into());
    Ok(())
}

/// Gives `None` for a column that says nothing of which case a row is for.
fn numbering(file: &AnswerFile, rows: &TaskRows, column: usize, ids: &FxHashSet<&str>) -> Option<Numbering> {
    let entries = || rows.numbers.iter().map(|&number| &file.entries[number]);
    let cells = entries().map(|entry| Some(plain_id(entry.spare_cell(column)?.into()).into_owned()));
    let mut values: Vec<String> = cells.collect::<Option<_>>()?;
    let by_row: FxHashSet<_> = entries().zip(&values).map(|(entry, value)| (entry.model, entry.turn, value)).collect();
    if by_row.len() < values.len() || rows.cases.len() == 1 {
        return None;
    }
    if !ids.contains(values[0].as_str()) {
        let prefix = values[0].trim_end_matches(|last: char| last.is_ascii_digit()).to_owned();
        values = values.iter().map(|value| value.strip_prefix(&prefix).map(str::to_owned)).collect::<Option<_>>()?;
    }
    let mut seen = FxHashSet::default();
    let distinct: Vec<&str> = values.iter().map(String::as_str).filter(|&value| seen.insert(value)).collect();
    let are_ids = distinct.iter().all(|value| ids.contains(value));
    let is_for_every_case = distinct.len() == rows.cases.len();
    let is_named_like_ids = column_hints::is_named_like_ids(&file.spare_columns[column]);
    let numbers: Option<Vec<usize>> = distinct.iter().map(|value| value.parse().ok()).collect();
    let Some(numbers) = numbers else {
        return are_ids.then_some(Numbering { column, role: "id", values, is_beyond_doubt: true });
    };
    let lowest = *numbers.iter().min()?;
    let has_no_gaps = numbers.iter().max()? - lowest == numbers.len() - 1;
    let counts_the_rows = lowest <= 1 && has_no_gaps && numbers.is_sorted();
    if !are_ids {
        let role = if lowest == 0 { POSITION.name() } else { POSITION_FROM_1.name() };
        let are_positions = is_for_every_case && lowest <= 1 && has_no_gaps && !counts_the_rows;
        return are_positions.then_some(Numbering { column, role, values, is_beyond_doubt: false });
    }
    let is_in_the_datas_order = rows.cases.iter().map(|case| case.id.as_str()).eq(distinct.iter().copied());
    if (counts_the_rows && is_in_the_datas_order) || !(is_for_every_case || is_named_like_ids) {
        return None;
    }
    let is_no_chance = is_named_like_ids || is_in_the_datas_order || numbers.len() >= FEWEST_NUMBERS_THAT_SETTLE;
    Some(Numbering { column, role: "id", values, is_beyond_doubt: is_no_chance && !counts_the_rows })
}
