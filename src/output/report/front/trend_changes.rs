//! The changes of protocol and data in a trend, in words.

use crate::analysis::compare::Drift;
use crate::analysis::conclusions::{Leaderboard, Review, Trend};
use crate::domain::notice::{FrontEnd, Wording, Words};
use crate::domain::protocol::ProtocolPart;
use crate::output::report::figures;
use crate::output::report::layout::{Panel, PanelTable, TableCell};
use crate::output::strings::Strings;

const MOST_ROWS_OPEN: usize = 12;

/// Returns `None` if nothing changed.
pub fn panel(trend: &Trend, review: &Review, strings: &Strings) -> Option<Panel> {
    let mut rows = Vec::new();
    for (before, run) in trend.runs.iter().zip(&trend.runs[1..]) {
        let Some(drift) = &run.change else { continue };
        let names_of = |part| {
            let former = name_of_part(part, &review.trend_boards[before.board], strings)?;
            let present = name_of_part(part, &review.trend_boards[run.board], strings)?;
            (former != present).then(|| format!("{former} → {present}"))
        };
        rows.push(vec![
            TableCell::name(strings.fill("trend_change_number", &[("number", &(rows.len() + 1))])),
            TableCell::text(&run.run).with_detail(figures::date(run.at)),
            TableCell::text(in_words(drift, names_of, strings)),
        ]);
    }
    if rows.is_empty() {
        return None;
    }
    let titles = ["", strings.get("trend_first_after"), strings.get("trend_what_changed")];
    let panel = Panel::of_table(strings.get("trend_changes"), PanelTable::new(titles, rows).styled("prose"));
    Some(panel.with_caption(strings.get("trend_note_changes")).folded_beyond(MOST_ROWS_OPEN).shareable())
}

/// The number of the latest change up to the run at this position. Changes are counted from 1.
pub fn number_at(trend: &Trend, position: usize) -> usize {
    trend.runs[..=position].iter().filter(|run| run.change.is_some()).count()
}

pub fn in_brief(drift: &Drift, strings: &Strings) -> String {
    in_words(drift, |_| None, strings)
}

pub fn listed(parts: &[impl Words], strings: &Strings) -> String {
    let wording = Wording::new(strings.language, FrontEnd::Page);
    strings.list(parts.iter().map(|part| part.words(wording)), usize::MAX)
}

fn in_words(drift: &Drift, names_of: impl Fn(ProtocolPart) -> Option<String>, strings: &Strings) -> String {
    let mut phrases = Vec::new();
    for &part in &drift.protocol {
        let words = listed(&[part], strings);
        phrases.push(match names_of(part) {
            Some(names) => strings.fill("trend_another_named", &[("part", &words), ("names", &names)]),
            None => strings.fill("trend_another", &[("part", &words)]),
        });
    }
    if !drift.asking.is_empty() {
        let words = listed(&[ProtocolPart::Asking], strings);
        let parts = listed(&drift.asking, strings);
        phrases.push(strings.fill("trend_another_named", &[("part", &words), ("names", &parts)]));
    }
    if drift.cases.any() {
        let cases = &drift.cases;
        let mut counts = vec![("trend_added", cases.added), ("trend_removed", cases.removed)];
        counts.extend([("trend_edited", cases.edited), ("trend_kept", cases.kept)]);
        counts.retain(|&(_, count)| count > 0);
        let counts = counts.into_iter().map(|(key, count)| strings.fill(key, &[("count", &figures::count(count))]));
        phrases.push(strings.fill("trend_other_data", &[("counts", &strings.list(counts, usize::MAX))]));
    }
    phrases.join(strings.get("finding_joiner"))
}

/// Only some parts of a protocol have a name.
fn name_of_part(part: ProtocolPart, board: &Leaderboard, strings: &Strings) -> Option<String> {
    let manifest = board.manifest;
    let with_its_revision =
        |name: &str| match manifest.models.get(name).and_then(|model| model.sampling.revision.as_ref()) {
            Some(revision) => format!("{name} {revision}"),
            None => strings.judge(name).to_owned(),
        };
    match part {
        ProtocolPart::Judges if !board.judges().is_empty() => {
            Some(strings.list(board.judges().iter().map(|judge| with_its_revision(judge)), usize::MAX))
        }
        ProtocolPart::Rubric => Some(board.rubric()?.name.clone()),
        ProtocolPart::Patient => Some(with_its_revision(&manifest.consulting.as_ref()?.patient)),
        _ => None,
    }
}
