//! Holds the first screen's words and numbers, and the leaderboards' ranks, to what is expected.

mod best_card;
mod count_cards;
mod judge_card;
mod truths;
pub mod words;

use std::collections::BTreeMap;

use truths::Truths;
use words::Words;

use super::expected::Expected;
use super::expected::leaderboard::Leaderboard;
use super::outputs::Outputs;

/// What one of the four questions may be answered with.
#[derive(PartialEq)]
struct Card {
    headline: String,
    body: Truths,
}

/// The answer for one task or suite, of which a report can have several.
struct Part {
    /// Each of these tells it from the report's other parts.
    names: Vec<String>,
    card: Card,
}

pub fn check(outputs: &Outputs, expected: &Expected, words: &Words) {
    let cards = [
        ("ask_best", best_card::card(expected, &outputs.report, words)),
        ("ask_judge", judge_card::card(expected, &outputs.report, words)),
        ("ask_unscored", count_cards::unscored(&expected.counts, &outputs.report, words)),
        ("ask_safety", count_cards::safety(&expected.counts, &outputs.report, words)),
    ];
    let (_, first_screen) = outputs.page.split_once("id=\"summary\"").unwrap();
    let shown = between(first_screen, "<div class=\"answer", "</div>");
    assert_eq!(shown.len(), cards.len());
    for (html, (question, card)) in shown.into_iter().zip(cards) {
        assert_eq!(texts(html, "<h2>", "</h2>"), [words.get(question)]);
        assert_eq!(texts(html, "<p class=\"short\">", "</p>"), [card.headline], "{html}");
        card.body.check(&texts(html, "<p>", "</p>"));
    }
    check_heading(&outputs.page, expected.counts.by_model.len(), words);
    check_ranks(&outputs.page, expected.boards);
}

fn check_heading(page: &str, mut models: usize, words: &Words) {
    if let [overview] = between(page, "id=\"overview\"", "</table>")[..] {
        models = overview.matches("<tr><th class=\"name\">").count();
    }
    let count = words.fill("subtitle", &[("tasks", &""), ("models", &models), ("period", &"")]);
    let subtitle = &texts(page, "<p class=\"muted\">", "</p>")[0];
    assert!(subtitle.contains(&count), "`{subtitle}` lacks `{count}`");

    let warnings = between(page, "<section id=\"warnings\">", "</section>").concat().matches("<tr>").count();
    let banner = words.fill("banner_warnings", &[("count", &warnings)]);
    assert_eq!(texts(page, "<p class=\"banner of-details\">", "</p>").contains(&banner), warnings > 0, "{banner}");
}

impl Part {
    /// Its headline then stands as its first sentence.
    fn add_to(self, body: &mut Truths, words: &Words) {
        let Card { headline, body: mut truths } = self.card;
        truths.require(words.fill("as_a_sentence", &[("text", &headline)]));
        body.include_under(self.names.iter().map(|name| words.label(name)).collect(), truths);
    }
}

/// A row of a leaderboard is known by the place in the summary that its main figure names.
fn check_ranks(page: &str, boards: &[Leaderboard]) {
    let mut shown = BTreeMap::new();
    for row in between(page, "<tr><td class=\"rank\">", "</tr>") {
        if let [source] = between(row, "main\" data-source=\"", "\"")[..] {
            let rank = row.split('<').next().unwrap();
            shown.insert(unescape(source), [rank.to_owned(), texts(row, "<th class=\"name\">", "</th>").concat()]);
        }
    }
    let mut expected = BTreeMap::new();
    for board in boards {
        for entry in &board.entries {
            let rank = match board.ranks(entry) {
                None => "–".to_owned(),
                Some(ranks) if ranks.best == ranks.worst => ranks.best.to_string(),
                Some(ranks) => format!("{}–{}", ranks.best, ranks.worst),
            };
            let metric = entry.kind.main_metric();
            let source = format!("{}/summary.json#/results/{}/metrics/{metric}", entry.folder, entry.place);
            expected.insert(source, [rank, entry.name.clone()]);
        }
    }
    assert_eq!(shown, expected);
}

fn between<'a>(html: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    html.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

fn texts(html: &str, start: &str, end: &str) -> Vec<String> {
    between(html, start, end).into_iter().map(unescape).collect()
}

fn unescape(html: &str) -> String {
    let entities = [("&#39;", "'"), ("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"), ("\u{a0}", " ")];
    entities.iter().fold(html.to_owned(), |text, (entity, character)| text.replace(entity, character))
}
