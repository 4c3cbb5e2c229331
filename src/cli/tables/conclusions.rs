//! Conclusions in the report's own words, so that the terminal never says otherwise.

use crate::analysis::conclusions::Conclusions;
use crate::cli::console::Console;
use crate::output::report::{self, Briefing, Conclusion};
use crate::output::strings::Strings;
use crate::settings::assets::Assets;

pub fn bundled_strings(console: Console) -> Strings {
    let strings = Assets::new(None).report_files().and_then(|files| Strings::load(console.language(), &files));
    strings.expect("the bundled strings are valid")
}

/// With one model, the table has said it all.
pub fn show_best(conclusions: &Conclusions, console: Console) {
    if conclusions.best.iter().all(|best| best.scores.len() < 2) {
        return;
    }
    let strings = bundled_strings(console);
    show_answer(report::best_model_in_words(&conclusions.best, &strings), &strings, console);
}

/// Shows nothing without consultations.
pub fn show_gap(conclusions: &Conclusions, console: Console) {
    if conclusions.gaps.is_empty() {
        return;
    }
    let strings = bundled_strings(console);
    let on_the_gap = report::gap_in_words(&conclusions.gaps, &strings);
    let on_the_rubric = report::transcript_scores_in_words(&conclusions.transcript_scores, &strings);
    for answer in on_the_gap.into_iter().chain(on_the_rubric) {
        show_answer(answer, &strings, console);
    }
}

/// Shows nothing where no judge looked for harm.
pub fn show_safety(conclusions: &Conclusions, console: Console) {
    if conclusions.safety.counts.total > 0 {
        let strings = bundled_strings(console);
        show_answer(report::safety_in_words(&conclusions.safety, &strings), &strings, console);
    }
}

fn show_answer(answer: Conclusion, strings: &Strings, console: Console) {
    console.show_after_blank_line(&strings.sentences([answer.question, answer.short]));
    for sentence in answer.sentences {
        console.show(&format!("  {sentence}"));
    }
}

/// Shows the whole first screen and the warnings, beside an export that cannot hold them.
pub fn show_briefing(briefing: &Briefing, console: Console) {
    let strings = bundled_strings(console);
    for banner in &briefing.banners {
        console.show_beside_json(&banner.text);
    }
    for answer in &briefing.answers {
        console.show_beside_json(&strings.sentences([answer.question.clone(), answer.short.clone()]));
        for sentence in &answer.sentences {
            console.show_beside_json(&format!("  {sentence}"));
        }
    }
    for warning in &briefing.warnings {
        console.warn(&warning.with_its_origins(&strings));
    }
}
