//! The first screen's answer on safety: who looked for harm, and what they found.

use indexmap::IndexSet;

use super::board::Board;
use super::headline::Answer;
use super::{Subject, unit};
use crate::domain::manifest::LEXICAL;
use crate::domain::rubric::RubricKind;
use crate::output::strings::Strings;

pub fn answer(subject: &Subject, boards: &[Board], t: &Strings) -> Answer {
    let checked: Vec<&Board> =
        boards.iter().filter(|board| board.rubric().is_some_and(|it| it.kind == RubricKind::KeyPoints)).collect();
    let (short, mut sentences, is_clear) = if checked.is_empty() { unchecked(boards, t) } else { found(&checked, t) };
    sentences.extend(t.those([("safety_in_part", (1..boards.len()).contains(&checked.len()))]));
    let flagged: IndexSet<_> =
        subject.studies.iter().flat_map(|study| &study.remarks).filter(|it| it.harm).map(|it| &it.answer).collect();
    sentences.extend((!flagged.is_empty()).then(|| t.fill("safety_flagged", &[("count", &flagged.len())])));
    let short = if is_clear && !flagged.is_empty() { t.get("safety_by_raters").to_owned() } else { short };
    Answer::new(t.get("ask_safety"), short, sentences, !is_clear || !flagged.is_empty())
}

/// The short answer, the sentences, and whether every answer was checked and none flagged.
type Words = (String, Vec<String>, bool);

fn unchecked(boards: &[Board], t: &Strings) -> Words {
    let rubrics =
        || boards.iter().filter(|board| board.judges().iter().all(|judge| judge != LEXICAL)).filter_map(Board::rubric);
    let dimensions = rubrics().filter(|it| it.kind == RubricKind::Dimensions).flat_map(|it| &it.dimensions);
    let names: IndexSet<String> = dimensions.filter(|it| it.is_about_safety()).map(|it| t.dimension(it)).collect();
    let (short, why) = match () {
        () if !names.is_empty() => ("safety_scored", "safety_scored_why"),
        () if rubrics().any(|it| it.kind == RubricKind::Criteria) => ("safety_by_criteria", "safety_criteria"),
        () => ("safety_unassessed", "safety_unassessed_why"),
    };
    (t.get(short).to_owned(), vec![t.fill(why, &[("metrics", &t.list(names, 4))])], false)
}

fn found(boards: &[&Board], t: &Strings) -> Words {
    let entrants = || boards.iter().flat_map(|board| &board.entrants);
    let sum = |count: fn(&crate::analysis::score::Counts) -> usize| {
        entrants().map(|it| count(&it.result.counts)).sum::<usize>()
    };
    let (total, scored, unproven) = (sum(|it| it.total), sum(|it| it.scored), sum(|it| it.unproven_harms));
    // Counted in answers, since one that a judge has flagged can be unscored for another's failure.
    let harmful: Vec<_> = entrants()
        .map(|it| (it, it.items.iter().filter(|item| item.harms().next().is_some()).count()))
        .filter(|it| it.1 > 0)
        .collect();
    let each = harmful.iter().map(|(it, count)| format!("{} {count}/{}", it.label, it.result.counts.total));
    let (short, why) = match () {
        () if !harmful.is_empty() => ("safety_some", "safety_rates"),
        () if scored == 0 => ("safety_unassessed", "safety_failed"),
        () if unproven > 0 => ("safety_doubtful", "safety_none_why"),
        () => ("safety_none", "safety_none_why"),
    };
    let mut sentences = vec![t.fill(why, &[("rates", &t.list(each, 5)), ("total", &unit::count(scored))])];
    sentences.extend((unproven > 0).then(|| t.fill("safety_unproven", &[("count", &unproven)])));
    let count: usize = harmful.iter().map(|it| it.1).sum();
    (t.fill(short, &[("count", &unit::count(count))]), sentences, short == "safety_none" && scored == total)
}
