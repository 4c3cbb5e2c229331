//! What an ethics committee asks: which host was sent which text, and what was done about identifiers.

use crate::analysis::score::Scored;
use crate::domain::notice::{FrontEnd, Listed, Wording, Words};
use crate::domain::privacy::{PrivacyStatement, TextPart};
use crate::domain::receivers::Receiver;
use crate::output::report::layout::{Panel, PanelTable, TableCell};
use crate::output::strings::Strings;

fn wording(strings: &Strings) -> Wording {
    Wording::new(strings.language, FrontEnd::CommandLine)
}

pub fn paragraph(run: &Scored, strings: &Strings) -> String {
    let privacy = &run.plan.manifest.privacy;
    let mut statements = privacy.statements();
    if privacy.masking.is_some() && !run.plan.manifest.models.is_empty() {
        let replies = run.records.all().iter().filter_map(|record| record.reply());
        statements.insert(1, PrivacyStatement::InReplies { count: replies.map(|reply| reply.masked as usize).sum() });
    }
    strings.sentences(statements.iter().map(|statement| statement.words(wording(strings))))
}

/// The hosts are the hospital's own business, so a report without transcripts leaves the table out.
pub fn receivers(run: &Scored, strings: &Strings) -> Option<Panel> {
    let mut rows = Vec::new();
    for Receiver { model, role, destination, receives } in run.plan.manifest.receivers() {
        rows.push(vec![
            TableCell::name(model).with_detail(role.words(wording(strings))),
            TableCell::text(destination.words(wording(strings))),
            TableCell::text(Listed::<TextPart>::all(receives).words(wording(strings))),
        ]);
    }
    if rows.is_empty() {
        return None;
    }
    let titles = ["model", "receiver_host", "receiver_texts"].map(|key| strings.get(key));
    Some(Panel::of_table(strings.get("receivers"), PanelTable::new(titles, rows).styled("prose")))
}
