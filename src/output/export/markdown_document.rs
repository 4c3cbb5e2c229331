//! The Markdown export: the first screen, the leaderboards, the audits and the warnings.

use super::markdown_syntax::{escaped, heading, paragraph};
use super::{markdown_front, markdown_tables, slice_tables};
use crate::analysis::audit;
use crate::analysis::conclusions::Review;
use crate::output::report::Briefing;
use crate::output::strings::Strings;

pub fn markdown(review: &Review, briefing: &Briefing, strings: &Strings) -> String {
    let title = review.presentation.title.as_deref().unwrap_or(strings.get("title"));
    let mut blocks = vec![heading(1, title)];
    for banner in &briefing.banners {
        blocks.push(format!("> {}", paragraph(&banner.text)));
    }
    blocks.extend(markdown_front::blocks(review, strings));
    for answer in &briefing.answers {
        blocks.push(heading(2, &answer.question));
        blocks.push(format!("**{}**\n", escaped(&answer.short)));
        blocks.extend(answer.sentences.iter().map(|sentence| paragraph(sentence)));
    }

    let leaderboards = markdown_tables::leaderboards(review, strings);
    if !leaderboards.is_empty() {
        blocks.push(heading(2, strings.get("leaderboard")));
        blocks.extend(leaderboards);
    }
    let by_columns: Vec<String> =
        review.boards.iter().flat_map(|board| slice_tables::of_task(board, strings)).collect();
    if !by_columns.is_empty() {
        blocks.push(heading(2, strings.get("details")));
        blocks.extend(by_columns);
    }
    for audit in review.runs.iter().filter_map(audit::of) {
        blocks.push(heading(2, strings.get("audit")));
        blocks.extend(markdown_tables::audit(&audit, strings));
    }

    if !briefing.warnings.is_empty() {
        blocks.push(heading(2, strings.get("warnings")));
        blocks.extend(briefing.warnings.iter().map(|warning| paragraph(&warning.with_its_origins(strings))));
    }
    blocks.join("\n")
}
