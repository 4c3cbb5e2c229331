//! One model's answer as the explorer shows it: its text, its scores or its mark, and what to filter it by.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::calls::{CallView, Calls};
use super::text_table::Pool;
use crate::analysis::compare::Entrant;
use crate::analysis::score::{Item, Measure};
use crate::domain::case::is_zero;
use crate::domain::record::Failure;
use crate::grading::answer::{Instance, Parsed, Reading};
use crate::grading::judge::{Evidence, Verdict};
use crate::output::markdown::{self, Node};
use crate::output::report::board::Board;
use crate::output::strings::Strings;

const MOST_MARKS: usize = 300;

/// By case, turn, model and repeat.
pub type HumanMeans<'a> = FxHashMap<(&'a str, u32, &'a str, u32), &'a IndexMap<String, f64>>;

/// Numbers that stand for texts are positions in the pool. Scores are in the order of `measures`.
#[derive(Default, Serialize)]
pub struct Answer {
    model: usize,
    #[serde(skip_serializing_if = "is_zero")]
    repeat: u32,
    /// Its status, and whatever else a reader may filter by.
    flags: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tree: Vec<Node>,
    scores: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    human: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    verdicts: Vec<VerdictView>,
    /// The judges' quotations in the answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    quotes: Vec<Stretch>,
    /// Labelled lines: the key of a word, and a text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<(&'static str, usize)>,
    /// The case's text, and stretches of it to mark.
    #[serde(skip_serializing_if = "Option::is_none")]
    marked: Option<(usize, Vec<Stretch>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<CallView>,
}

/// A judge's name, its own scores in a jury, its reason, and its findings.
type VerdictView = (usize, Vec<Option<f64>>, usize, Vec<FindingView>);
/// What was found, of which point, for how many points, and a remark.
type FindingView = (&'static str, usize, Option<f64>, usize);

/// Start and end in UTF-16 units, and a class.
type Stretch = (usize, usize, &'static str);

pub struct Writer<'a> {
    pub board: &'a Board<'a>,
    pub calls: &'a Calls<'a>,
    pub humans: &'a HumanMeans<'a>,
    pub t: &'a Strings,
}

/// The measures that a single item has a score in.
pub fn measures<'a>(board: &'a Board) -> impl Iterator<Item = &'a Measure<'a>> {
    let (main, others) =
        (board.measures.iter().filter(|it| it.is_main), board.measures.iter().filter(|it| !it.is_main));
    main.chain(others).filter(|it| it.is_of_an_item())
}

pub fn human_means<'a>(board: &Board<'a>) -> HumanMeans<'a> {
    let rated = board.studies.iter().flat_map(|study| &study.rated);
    rated
        .filter_map(|it| {
            Some(((&*it.answer.case, it.answer.turn?, it.answer.model.as_deref()?, it.answer.repeat), &it.human))
        })
        .collect()
}

fn short(score: f64) -> f64 {
    (score * 1e4).round() / 1e4
}

impl<'a> Writer<'a> {
    pub fn answer(&self, entrant: &Entrant<'a>, item: &Item<'a>, earlier: &[&str], pool: &mut Pool) -> Answer {
        let (case, job) = (item.job.case, item.job);
        let scores: Vec<Option<f64>> = measures(self.board).map(|it| it.of(item).map(short)).collect();
        // Another run's model of the same name gave other answers.
        let is_of_the_study =
            entrant.label == job.model || self.board.studies.iter().all(|study| study.name == entrant.run.name);
        let rated = self.humans.get(&(&*case.id, item.turn(), job.model, job.repeat)).filter(|_| is_of_the_study);
        let human: Vec<_> = rated
            .iter()
            .flat_map(|means| measures(self.board).map(|it| means.get(it.name).copied().map(short)))
            .collect();
        let verdicts = self.verdicts(item, pool);
        let flags = [
            ("cut_off", item.is_cut_off),
            ("wrong", item.is_wrong()),
            ("right", item.failure.is_none() && item.has_a_right_answer() && !item.is_wrong()),
            ("unreadable", item.is_unreadable()),
            ("official_differs", item.official_differs()),
            ("judges_split", self.board.rubric().is_some_and(|rubric| item.is_split(rubric))),
            ("harmful", item.harms().next().is_some()),
            ("humans_differ", self.are_apart(&scores, &human)),
        ];
        let mut answer = Answer {
            model: pool.add(&entrant.label),
            repeat: job.repeat,
            flags: [item.status()].into_iter().chain(flags.iter().filter(|it| it.1).map(|it| it.0)).collect(),
            text: item.answer.map(|text| pool.add(text)),
            tree: item.answer.filter(|_| item.mark.is_none()).map(markdown::tree).unwrap_or_default(),
            facts: item.failure.iter().map(|failure| ("x_error", pool.add(&failure.message.to_string()))).collect(),
            quotes: quotations(item),
            scores,
            human,
            verdicts,
            ..Answer::default()
        };
        self.add_mark(&mut answer, item, pool);
        let options = case.key.as_ref().map(|key| key.options.to_string()).unwrap_or_default();
        let turns = case.turns[..=item.index]
            .iter()
            .flat_map(|turn| turn.reference.as_deref().into_iter().chain([&*turn.question]));
        let reasons = item.verdicts.iter().filter_map(|verdict| verdict.as_ref().ok()?.reason.as_deref());
        let context = case.context.iter().map(|message| &*message.content);
        let known: Vec<&str> = [&*case.description, &options]
            .into_iter()
            .chain(context)
            .chain(turns)
            .chain(earlier.iter().copied())
            .chain(item.answer)
            .chain(reasons)
            .collect();
        answer.calls = self.calls.of(entrant.run.name, item, &known, pool);
        answer
    }

    fn verdicts(&self, item: &Item, pool: &mut Pool) -> Vec<VerdictView> {
        let is_a_jury = item.verdicts.len() > 1;
        let view = |(judge, verdict): (&String, &Result<Verdict, Failure>)| {
            let (scores, reason) = match verdict {
                Ok(verdict) => (
                    measures(self.board)
                        .filter(|_| is_a_jury)
                        .map(|it| it.of_scores(&verdict.scores).map(short))
                        .collect(),
                    verdict.reason.clone(),
                ),
                Err(failure) if item.failure.as_ref() == Some(failure) => return None,
                Err(failure) => (Vec::new(), Some(failure.message.to_string())),
            };
            Some((
                pool.add(self.t.judge(judge)),
                scores,
                pool.add(&reason.unwrap_or_default()),
                verdict.iter().flat_map(|it| self.findings(it, pool)).collect(),
            ))
        };
        self.board.judges().iter().zip(&item.verdicts).filter_map(view).collect()
    }

    fn findings(&self, verdict: &Verdict, pool: &mut Pool) -> Vec<FindingView> {
        let remark = |it: &Evidence| {
            if it.invented { self.t.fill("invented", &[("quotation", &it.quotation)]) } else { it.explanation.clone() }
        };
        let harms = verdict.harms.iter().map(|it| (it.severity.as_str(), &it.evidence.quotation, None, &it.evidence));
        let checks = verdict
            .checks
            .iter()
            .map(|it| (it.finding.as_str(), &it.criterion.criterion, Some(it.criterion.points), &it.evidence));
        harms
            .chain(checks)
            .map(|(found, text, points, evidence)| (found, pool.add(text), points, pool.add(&remark(evidence))))
            .collect()
    }

    fn are_apart(&self, a: &[Option<f64>], b: &[Option<f64>]) -> bool {
        measures(self.board)
            .zip(a.iter().zip(b))
            .any(|(measure, (a, b))| a.zip(*b).is_some_and(|(a, b)| measure.scale.are_far_apart(a, b)))
    }

    fn add_mark(&self, answer: &mut Answer, item: &Item, pool: &mut Pool) {
        let Some((mark, key)) = item.mark.as_ref().zip(item.job.case.key.as_ref()).filter(|_| item.answer.is_some())
        else {
            return;
        };
        let own = &mark.own;
        if matches!(own.parsed, Parsed::Choice(_) | Parsed::Label(_)) {
            answer.facts.push(("x_read_as", pool.add(&self.in_words(&own.parsed))));
        }
        if let Some(official) = mark.official.as_ref().filter(|_| item.official_differs()) {
            answer.facts.push(("x_official_reads", pool.add(&self.in_words(&official.parsed))));
        }
        if !matches!(own.gold, Some(Parsed::Instances(_))) {
            return;
        }
        let (missed, spurious): (Vec<&Instance>, Vec<&Instance>) = (own.missed().collect(), own.spurious().collect());
        for (key, instances) in
            [("x_missed", &missed), ("x_spurious", &spurious)].into_iter().filter(|it| !it.1.is_empty())
        {
            answer.facts.push((key, pool.add(&instance_lines(instances.iter().copied()))));
        }
        let found = own.gold_instances().iter().filter(|instance| !missed.contains(instance));
        let all = found
            .map(|it| (it, "found"))
            .chain(missed.iter().map(|it| (*it, "missed")))
            .chain(spurious.iter().map(|it| (*it, "spurious")));
        let text = Reading::new(self.board.task, item.job.case, key).source_text();
        let stretches = all.take(MOST_MARKS).flat_map(|(instance, class)| {
            places(instance, text).into_iter().map(move |(start, end)| (start, end, class))
        });
        answer.marked = Some((pool.add(text), stretches.collect()));
    }

    pub fn in_words(&self, parsed: &Parsed) -> String {
        match parsed {
            Parsed::Nothing => self.t.get("x_nothing").to_owned(),
            Parsed::Choice(letters) => letters.to_string(),
            Parsed::Label(code) => self.board.task.labels.get(code).unwrap_or(code).clone(),
            Parsed::Instances(all) if all.is_empty() => self.t.get("x_nothing").to_owned(),
            Parsed::Instances(all) => instance_lines(all.iter()),
            Parsed::Texts(texts) => {
                texts.iter().collect::<indexmap::IndexSet<_>>().into_iter().cloned().collect::<Vec<_>>().join("\n")
            }
            Parsed::Sections(all) => {
                all.iter().map(|(name, text)| format!("{name}: {text}")).collect::<Vec<_>>().join("\n")
            }
            Parsed::Tree(_) => serde_json::json!(parsed).to_string(),
        }
    }
}

fn quotations(item: &Item) -> Vec<Stretch> {
    let units =
        |bytes: usize| item.answer.and_then(|answer| answer.get(..bytes)).map_or(0, |text| text.encode_utf16().count());
    let checks = item
        .verdicts
        .iter()
        .flatten()
        .flat_map(|verdict| &verdict.checks)
        .map(|it| (&it.evidence, it.finding.as_str()));
    let all = checks.chain(item.harms().map(|it| (&it.evidence, "harmful")));
    all.filter_map(|(evidence, class)| {
        evidence.place.as_ref().map(|place| (units(place.start), units(place.end), class))
    })
    .collect()
}

fn instance_lines<'a>(instances: impl Iterator<Item = &'a Instance>) -> String {
    instances
        .map(|it| {
            format!(
                "{} [{}]",
                it.parts.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(" · "),
                it.kind
            )
        })
        .collect::<Vec<_>>()
        .join("\n")
}

/// Where an instance stands: at its offsets, or else where each of its parts is first written.
fn places(instance: &Instance, text: &str) -> Vec<(usize, usize)> {
    let units = |characters: usize| text.chars().take(characters).map(char::len_utf16).sum();
    if let Some((first, last)) = instance.span {
        return vec![(units(first), units(last.saturating_add(1)))];
    }
    let place = |part: &String| {
        let start = text[..text.find(part.as_str())?].encode_utf16().count();
        Some((start, start + part.encode_utf16().count()))
    };
    instance.parts.iter().filter_map(place).collect()
}
