//! Conclusions in the report's own words, so that the terminal never says otherwise.

use crate::analysis::conclusions::Conclusions;
use crate::cli::console::Console;
use crate::output::report;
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
    let answer = report::best_model_in_words(&conclusions.best, &strings);
    console.show_after_blank_line(&strings.sentences([answer.question, answer.short]));
    for sentence in answer.sentences {
        console.show(&format!("  {sentence}"));
    }
}
