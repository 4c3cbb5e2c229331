//! What our way of asking costs a perfect model: mentions lose their offsets, and retrieval misses some terms.

use super::item::Item;
use super::metric::{Metric, Metrics};
use crate::domain::task::{Parser, Task};
use crate::grading::answer::{self, Reading, ReplyEnd};
use crate::stats::{Cluster, Scale, ratio_interval};

pub fn metrics(task: &Task, items: &[&Item]) -> Metrics {
    if !matches!(task.parser(), Some(Parser::Spans | Parser::Diagnoses)) {
        return Metrics::new();
    }
    let mut retrieval_recalls = Vec::new();
    let mut best_f1s = Vec::new();
    // A supplied answer was not asked for in our way, and a repeat is the same question again.
    for item in items.iter().filter(|item| item.job.supplied.is_none() && item.job.repeat == 0) {
        let (Some(key), Some(marking)) = (&item.job.case.key, item.scored_marking()) else { continue };
        let gold = marking.gold_instances();
        if task.parser() == Some(Parser::Diagnoses) {
            let retrieved = gold.iter().filter(|term| key.choices.contains(&term.parts[0])).count();
            retrieval_recalls.push(Cluster { sum: retrieved as f64, count: gold.len() as f64 });
            best_f1s.push(f1(retrieved, retrieved, gold.len()));
        } else {
            let reading = Reading::new(task, item.job.case, key);
            let parsed = answer::read_reply(reading, &answer::gold_reply(reading), ReplyEnd::Complete);
            let given = parsed.as_instances();
            let found = given.iter().filter(|instance| gold.contains(instance)).count();
            best_f1s.push(f1(found, given.len(), gold.len()));
        }
    }

    let mut metrics = Metrics::new();
    for (name, cases) in [("retrieval_recall", retrieval_recalls), ("micro_f1_cap", best_f1s)] {
        if !cases.is_empty() {
            let estimate = ratio_interval(&cases, Scale::SHARE);
            let metric = Metric { estimate, scored: cases.len(), total: items.len(), at_lowest: None };
            metrics.insert(name.to_owned(), metric);
        }
    }
    metrics
}

fn f1(found: usize, given: usize, in_gold: usize) -> Cluster {
    Cluster { sum: 2.0 * found as f64, count: (given + in_gold) as f64 }
}
