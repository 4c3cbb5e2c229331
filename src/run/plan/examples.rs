//! Draws the worked examples of a few-shot run.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::task_cases::Set;
use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::notice::{Result, ensure};
use crate::domain::task::Task;
use crate::run::request::Request;
use crate::stats::{sample, seeded_by};
use crate::text::names::first_few;

/// Gives each case the examples of its group, the same for all of the group so that providers can reuse the prompt's
/// beginning, and returns the examples that are used.
pub fn draw(
    cases: &mut [Case],
    tasks: &[Task],
    pools: Vec<Set>,
    request: &Request,
    listener: &Listener,
) -> Result<Vec<Case>> {
    let wanted = request.answering.asking.shots as usize;
    // By its words alone: the same question turns up under other ids, and with its options in another order.
    let words = |case: &Case| -> String {
        case.description.chars().chain(case.question().chars()).filter(|c| c.is_alphanumeric()).collect()
    };
    let scored: FxHashSet<String> = cases.iter().map(words).collect();
    let group_of = |case: &Case, task: usize| {
        (task, tasks[task].examples_by.as_ref().and_then(|field| case.tag(field)).unwrap_or_default().to_owned())
    };

    let mut groups: IndexMap<(usize, String), Vec<Case>> = IndexMap::new();
    for Set { asked_as: task, cases, .. } in pools {
        let is_usable = |case: &Case| {
            case.key.as_ref().is_some_and(|key| key.gold.is_some() && key.flaw.is_none())
                && !scored.contains(&words(case))
        };
        cases
            .into_iter()
            .filter(is_usable)
            .for_each(|case| groups.entry(group_of(&case, task)).or_default().push(Case { task, ..case }));
    }
    let (mut examples, mut drawn): (Vec<Case>, IndexMap<_, Vec<u32>>) = Default::default();
    for case in cases {
        let shots = drawn.entry(group_of(case, case.task)).or_insert_with_key(|group| {
            let pool = groups.get(group).map_or(&[][..], Vec::as_slice);
            let first = examples.len() as u32;
            examples.extend(
                sample(&mut seeded_by(request.seed, &group.1), pool.len(), wanted)
                    .into_iter()
                    .map(|at| pool[at].clone()),
            );
            (first..examples.len() as u32).collect()
        });
        case.key.iter_mut().for_each(|key| key.shots = shots.as_slice().into());
    }
    ensure!(
        !examples.is_empty(),
        "--examples has no usable example: each needs an answer and the questions' subcategory, and none may be a question that is scored"
    );
    let short = drawn.iter().filter(|(_, shots)| shots.len() < wanted);
    let short: Vec<String> = short
        .map(|((task, group), shots)| {
            format!("{} ({})", if group.is_empty() { &tasks[*task].name } else { group }, shots.len())
        })
        .collect();
    if !short.is_empty() {
        listener(Event::Warning(format!(
            "--examples has fewer than {wanted} usable examples for: {}",
            first_few(&short, 8)
        ).into()));
    }
    Ok(examples)
}
