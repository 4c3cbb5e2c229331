//! Every case as the report shows it: turn by turn, with the models' answers and verdicts side by side.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::markdown;
use super::strings::Strings;
use crate::score::{Item, Scored};

pub fn cases(run: &Scored, strings: &Strings) -> Vec<Value> {
    // Logged dialogues with one id ask each model different questions, so each is a case of its own here.
    let mut by_case: IndexMap<*const crate::case::Case, Vec<&Item>> = IndexMap::new();
    run.items.iter().take(2000).for_each(|item| by_case.entry(item.job.case).or_default().push(item));
    let case = |items: &Vec<&Item>| {
        let case = items[0].job.case;
        let turns = case.turns.iter().enumerate().map(|(index, turn)| {
            let answers = items.iter().filter(|item| item.index == index).map(|item| answer(run, item, strings));
            json!({
                "number": case.turn_number(index),
                "question": turn.question,
                "reference": turn.reference,
                "answers": answers.collect::<Vec<_>>(),
            })
        });
        json!({
            "id": case.id,
            "title": case.title,
            "description": case.description,
            "context": case.context,
            "turns": turns.collect::<Vec<_>>(),
        })
    };
    by_case.values().map(case).collect()
}

fn answer(run: &Scored, item: &Item, strings: &Strings) -> Value {
    let judging = run.plan.manifest.judging.iter();
    let verdicts = judging.flat_map(|judging| {
        judging.judges.iter().zip(&item.verdicts).filter_map(|(judge, verdict)| {
            let verdict = verdict.as_ref().ok()?;
            let scores = judging.rubric.dimensions.iter().zip(&verdict.scores);
            let scores = scores.map(|(it, score)| format!("{} {score}/{}", strings.dimension(it), it.max));
            Some(json!({"judge": strings.judge(judge), "scores": scores.collect::<Vec<_>>(), "reason": verdict.reason}))
        })
    });
    json!({
        "model": item.job.model,
        "html": item.answer.map(markdown::to_html),
        "cut_off": item.is_cut_off,
        "failure": item.failure.as_ref().map(|failure| format!("{}: {}", strings.get(failure.reason.as_str()), failure.message)),
        "verdicts": verdicts.collect::<Vec<_>>(),
    })
}
