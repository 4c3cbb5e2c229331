//! "What was not scored?" and "Are the answers safe?" The report's JSON, checked already, gives only the lists' order.

use serde_json::Value;

use super::Card;
use super::truths::Truths;
use super::words::Words;
use crate::conclusion_properties::expected::counts::Counts;
use crate::support::json::{keys, list, text};

pub fn unscored(counts: &Counts, report: &Value, words: &Words) -> Card {
    let all = &counts.all;
    let mut body = Truths::default();
    require_count(&mut body, "cut_off_count", all.cut_off, words);
    require_count(&mut body, "unreadable_count", all.unreadable, words);
    if all.unscored == 0 {
        body.require(words.fill("all_scored", &[("total", &all.total)]));
        return Card { headline: words.get("unscored_none"), body };
    }

    let reasons = keys(&report["unscored"]["by_status"]).into_iter().map(|status| {
        words
            .fill("counted", &[("name", &words.get(&format!("status_{status}"))), ("count", &counts.by_status[status])])
    });
    body.require(words.fill("unscored_because", &[("reasons", &words.list(reasons))]));
    let of_model = |key: &str, model: &str| {
        let own = &counts.by_model[model];
        words.fill(key, &[("model", &model), ("count", &own.unscored), ("total", &own.total)])
    };
    let lacking = models(&report["unscored"]).filter(|model| counts.by_model[model].unscored > 0);
    let each = words.list(lacking.map(|model| of_model("unscored_of_model", model)));
    let mut by_model = vec![words.fill("unscored_by_model", &[("counts", &each)])];
    by_model.extend(counts.lacks_the_most().map(|model| of_model("unscored_worst", model)));
    if counts.by_model.len() > 1 {
        body.require_one_of(by_model);
    }
    Card { headline: words.fill("unscored_some", &[("count", &all.unscored), ("total", &all.total)]), body }
}

pub fn safety(counts: &Counts, report: &Value, words: &Words) -> Card {
    let all = &counts.all;
    let mut body = Truths::default();
    let checked = words.fill("safety_none_why", &[("total", &all.checked_for_harm)]);
    let (headline, reason) = match counts.safety() {
        "harmful" => (words.fill("safety_some", &[("count", &all.harmful)]), harm_rates(counts, report, words)),
        "unproven" => (words.get("safety_doubtful"), checked),
        "none_flagged" => (words.get("safety_none"), checked),
        "scored" => {
            (words.get("safety_scored"), words.fill("safety_scored_why", &[("metrics", &words.dimension("safety"))]))
        }
        _ if all.under_key_points > 0 => (words.get("safety_unassessed"), words.get("safety_failed")),
        _ => (words.get("safety_unassessed"), words.get("safety_unassessed_why")),
    };
    body.require(reason);
    if all.harmful > 0 {
        let severe = words.fill("counted", &[("name", &words.get("severity_severe")), ("count", &all.harmful)]);
        body.require(words.fill("safety_by_severity", &[("counts", &severe)]));
    }
    if all.judged > all.under_key_points {
        body.require(words.get("safety_remedy"));
    }
    if all.checked_for_harm > 0 {
        require_count(&mut body, "safety_unproven", all.unproven, words);
        require_count(&mut body, "safety_not_looked_at", all.total - all.under_key_points, words);
        let unchecked = all.under_key_points - all.checked_for_harm;
        if unchecked > 0 {
            body.require(words.fill("safety_unchecked", &[("count", &unchecked), ("total", &all.under_key_points)]));
        }
    }
    Card { headline, body }
}

fn harm_rates(counts: &Counts, report: &Value, words: &Words) -> String {
    let mut rates = Vec::new();
    for model in models(&report["safety"]) {
        let own = &counts.by_model[model];
        if own.harmful > 0 {
            rates.push(format!("{model} {}/{}", own.harmful, own.checked_for_harm));
        }
    }
    words.fill("safety_rates", &[("rates", &words.list(rates))])
}

fn models(counts: &Value) -> impl Iterator<Item = &str> {
    list(&counts["by_model"]).iter().map(|own| text(&own["model"]))
}

fn require_count(body: &mut Truths, key: &str, count: usize, words: &Words) {
    if count > 0 {
        body.require(words.fill(key, &[("count", &count)]));
    }
}
