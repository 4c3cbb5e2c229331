//! Signs that a file which joins cleanly is still not saying what its score will be taken for.

use super::sheet::{AnswerFile, Entry};
use crate::domain::case::Case;
use crate::domain::task::{Layout, Parser, Task};
use crate::grading::answer::{self, Instance, Reading};
use crate::text::names::first_few;

/// Enough rows to see how offsets are counted.
const SAMPLE: usize = 200;

/// `found` has the position of each entry's case.
pub fn about(sheet: &AnswerFile, found: &[Option<usize>], tasks: &[Task], cases: &[Case]) -> Vec<String> {
    let joined = || {
        sheet.entries.iter().zip(found).filter_map(|(entry, at)| {
            let case = &cases[(*at)?];
            Some((entry, Reading::new(&tasks[case.task], case, case.key.as_ref()?)))
        })
    };
    let has = |wanted: fn(&Task) -> bool| tasks.iter().any(wanted);
    let faults = [
        key_as_answers(sheet, joined()),
        has(|task| task.parser() == Some(Parser::Spans)).then(|| exclusive_ends(joined())).flatten(),
        has(|task| matches!(task.layout, Layout::C3 | Layout::Chid)).then(|| positions_beyond(joined())).flatten(),
    ];
    faults.into_iter().flatten().map(|fault| format!("{}: {fault}", sheet.name)).collect()
}

fn key_as_answers<'a>(sheet: &AnswerFile, joined: impl Iterator<Item = (&'a Entry, Reading<'a>)>) -> Option<String> {
    let column = sheet.column.as_ref().filter(|_| !sheet.other_columns.is_empty())?;
    let mut keyed = joined.filter(|(_, reading)| reading.key.gold.is_some() && reading.key.flaw.is_none()).peekable();
    let is_the_key = |(entry, reading): (&Entry, Reading)| {
        reading.key.gold.as_deref().map(str::trim) == Some(entry.text.trim())
            || answer::gold(reading) == Some(answer::from_prediction(reading, &entry.text))
    };
    (keyed.peek().is_some() && keyed.all(is_the_key)).then(|| {
        format!(
            "the graded column `{column}` equals the key on every row, so it may be the gold itself; if the \
             predictions are in another column ({}), rename that to `prediction`",
            first_few(&sheet.other_columns, 6)
        )
    })
}

fn exclusive_ends<'a>(joined: impl Iterator<Item = (&'a Entry, Reading<'a>)>) -> Option<String> {
    let (mut exact, mut one_past) = (0, 0);
    for (entry, reading) in joined.filter(|(entry, it)| entry.is_prediction && it.parser == Parser::Spans).take(SAMPLE)
    {
        let gold = answer::gold(reading).unwrap_or_default();
        let has = |span| gold.as_instances().iter().any(|instance| instance.span == Some(span));
        for (start, end) in answer::from_prediction(reading, &entry.text).as_instances().iter().filter_map(|it| it.span)
        {
            exact += usize::from(has((start, end)));
            one_past += usize::from(has((start, end.wrapping_sub(1))));
        }
    }
    (one_past > exact).then(|| {
        "`end_idx` looks exclusive, while the data's is that of the entity's last character; subtract 1".to_owned()
    })
}

fn positions_beyond<'a>(joined: impl Iterator<Item = (&'a Entry, Reading<'a>)>) -> Option<String> {
    let is_beyond = |(entry, reading): &(&Entry, Reading)| {
        let options = reading.key.options.iter().count();
        entry.is_prediction && options > 0 && entry.text.parse::<usize>().is_ok_and(|position| position >= options)
    };
    let places: Vec<String> = joined.filter(is_beyond).map(|(entry, _)| entry.place.to_string()).collect();
    (!places.is_empty()).then(|| {
        format!("{} rows point past the last option ({}); options count from 0", places.len(), first_few(&places, 3))
    })
}

/// The same fault in the data, where it would make every span that is mapped from a reply wrong.
pub fn exclusive_gold(tasks: &[Task], cases: &[Case]) -> Option<String> {
    let position = tasks.iter().position(|task| task.parser() == Some(Parser::Spans))?;
    let task = &tasks[position];
    let gold = |case: &Case| answer::gold(Reading::new(task, case, case.key.as_ref()?));
    let golds: Vec<_> = cases.iter().filter(|case| case.task == position).take(SAMPLE).filter_map(gold).collect();
    let is_exclusive =
        |it: &&Instance| it.span.is_some_and(|(start, end)| end > start && end - start == it.parts[0].chars().count());
    let spans = || golds.iter().flat_map(|gold| gold.as_instances());
    (2 * spans().filter(is_exclusive).count() > spans().count()).then(|| {
        format!(
            "`end_idx` looks exclusive in the data of {}, while spans read from replies end at the entity's last \
             character and would all be wrong; subtract 1 in the data, unless you grade predictions that count alike",
            task.name
        )
    })
}
