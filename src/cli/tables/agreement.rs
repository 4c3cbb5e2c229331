//! How well the judges agree with the raters.

use indexmap::IndexSet;

use super::conclusions::bundled_strings;
use super::figures::{NONE, inline, judge_name, number, p_value, stacked};
use crate::analysis::agreement::{Agreement, JudgeResult, in_the_main_dimensions};
use crate::analysis::conclusions::AgreementCheck;
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::notice::{Listed, kinds};
use crate::output::report;
use crate::stats::significance::is_beyond_chance;
use crate::text::excerpt::excerpt;

const LEANINGS_SHOWN: usize = 5;
const DISAGREEMENTS_SHOWN: usize = 3;
const LONGEST_CLAIM: usize = 60;

/// Where the humans rated more of the answers than this, their own mean says as much as a corrected one.
const MOST_RATED_PERCENT: usize = 80;

pub fn show(agreement: &Agreement, console: Console) {
    console.show(&AgreementLine::Matched { matched: agreement.ratings.matched, ratings: agreement.ratings.human });
    for results in agreement.results.chunk_by(|one, next| one.judge == next.judge) {
        show_judge(results, console);
        show_answer(agreement, &results[0].judge, console);
        for result in main_results(results) {
            show_length_bias(result, console);
            show_leanings(result, console);
            if !is_of_claims(result) {
                show_disagreements(result, console);
            }
        }
        for result in results.iter().filter(|result| is_of_claims(result)) {
            show_disagreements(result, console);
        }
    }
    explain_stand_ins(&agreement.results, console);
    show_ceiling(agreement, console);
    show_floor(agreement, console);
    show_judge_pairs(agreement, console);
    let dimensions: IndexSet<&str> = main_results(&agreement.results).map(|result| result.dimension.as_str()).collect();
    for dimension in dimensions {
        show_corrected(agreement, dimension, console);
    }
    console.show_after_blank_line(&AgreementLine::Rule { rule: console.words(&agreement.rule) });
}

pub fn show_next_steps(agreement: &Agreement, console: Console) {
    if agreement.next_steps.is_empty() {
        return;
    }
    console.show_after_blank_line(&AgreementLine::NextStepsTitle);
    for (step, number) in agreement.next_steps.iter().zip(1..) {
        console.show(&format!("{number}. {}", console.words(&step.text)));
    }
}

fn main_results(results: &[JudgeResult]) -> impl Iterator<Item = &JudgeResult> {
    in_the_main_dimensions(results, |result| &result.dimension).into_iter()
}

fn show_answer(agreement: &Agreement, judge: &str, console: Console) {
    let Some(check) = AgreementCheck::new("", agreement, judge, None) else { return };
    let strings = bundled_strings(console);
    console.show(&AgreementLine::Answer { answer: report::agreement_check_in_brief(&check, &strings) });
    if let Some(sentence) = report::unrated_models_in_words(&check.unrated_models(), &strings) {
        console.show(&sentence);
    }
}

/// The column is easily read as the verdict, which it can contradict.
pub fn explain_stand_ins(results: &[JudgeResult], console: Console) {
    let mut tests = results.iter().filter_map(|result| result.alt_test.as_ref());
    if let Some(test) = tests.find(|test| test.winning_rate.is_some()) {
        console.show_after_blank_line(&AgreementLine::AboutStandIns { epsilon: test.epsilon });
    }
}

/// The results are one judge's, one for each dimension.
pub fn show_judge(results: &[JudgeResult], console: Console) {
    console.show_after_blank_line(&AgreementLine::JudgeTitle { judge: judge_name(&results[0].judge, console) });
    let headings = console.headings(&[
        ("dimension", "维度"),
        ("answers", "回答数"),
        ("Spearman\nper answer", "Spearman\n逐条"),
        ("within\na case", "病例内"),
        ("per\nmodel", "按模型"),
        ("model pairs\nagreed", "顺序一致\n的模型对"),
        ("kappa", "kappa"),
        ("exact,\nwithin 1", "完全一致\n相差 ≤ 1"),
        ("mean\nerror", "平均\n误差"),
        ("stands in\nfor raters", "可替代的\n评分者"),
    ]);
    console.show_table(headings, results.iter().map(|result| judge_row(result, console)));
    for result in results {
        console.show(&AgreementLine::Verdict {
            dimension: console.term(Term::Dimension, &result.dimension),
            verdict: console.words(&result.verdict.text),
        });
    }
}

fn judge_row(result: &JudgeResult, console: Console) -> Vec<String> {
    let per_answer = &result.item;
    vec![
        console.term(Term::Dimension, &result.dimension),
        result.n.to_string(),
        stacked(&per_answer.correlations.spearman, 2, console),
        stacked(&result.within_case.correlations.spearman, 2, console),
        stacked(&result.system.correlations.spearman, 2, console),
        agreed_pairs(result, console),
        number(per_answer.kappa_quadratic.value, 2),
        format!("{}\n{}", number(per_answer.exact.value, 2), number(per_answer.within_one.value, 2)),
        number(per_answer.mean_error.value, 2),
        alternative_annotator_test(result, console),
    ]
}

fn agreed_pairs(result: &JudgeResult, console: Console) -> String {
    let pairs = &result.system.pairs;
    if pairs.total == 0 {
        return NONE.to_owned();
    }
    console.words(&AgreementLine::PartOf { part: pairs.agreeing, total: pairs.total })
}

fn alternative_annotator_test(result: &JudgeResult, console: Console) -> String {
    let Some(test) = &result.alt_test else { return NONE.to_owned() };
    let Some(winning_rate) = test.winning_rate else { return NONE.to_owned() };
    let replaceable = (winning_rate * test.raters as f64).round() as usize;
    console.words(&AgreementLine::PartOf { part: replaceable, total: test.raters })
}

fn show_length_bias(result: &JudgeResult, console: Console) {
    let Some(length) = &result.bias.length else { return };
    let liking = match length.difference.value {
        Some(difference) if is_beyond_chance(length.p) => {
            if difference > 0.0 {
                LikingForLength::Greater
            } else {
                LikingForLength::Smaller
            }
        }
        _ => LikingForLength::Unclear,
    };
    console.show(&AgreementLine::LengthBias {
        dimension: console.term(Term::Dimension, &result.dimension),
        liking,
        judge: number(length.judge.value, 2),
        humans: number(length.human.value, 2),
    });
}

/// Names the models that the judge clearly favours or slights, the strongest leaning first.
fn show_leanings(result: &JudgeResult, console: Console) {
    let mut leanings: Vec<(&str, f64)> = Vec::new();
    for bias in &result.bias.models {
        if let Some(favour) = bias.favour.value
            && is_beyond_chance(bias.p_adjusted)
        {
            leanings.push((&bias.model, favour));
        }
    }
    if leanings.is_empty() {
        return;
    }
    leanings.sort_by(|(_, one), (_, other)| other.abs().total_cmp(&one.abs()));
    let leanings = leanings.iter().map(|(model, favour)| format!("{model} {favour:+.2}"));
    console.show(&AgreementLine::Leanings {
        dimension: console.term(Term::Dimension, &result.dimension),
        leanings: Listed::first(LEANINGS_SHOWN, leanings),
    });
}

fn is_of_claims(result: &JudgeResult) -> bool {
    result.bias.disagreements.iter().any(|disagreement| disagreement.claim.is_some())
}

fn show_disagreements(result: &JudgeResult, console: Console) {
    for disagreement in result.bias.disagreements.iter().take(DISAGREEMENTS_SHOWN) {
        let (whole, point) = (console.words(&disagreement.answer), disagreement.answer.point);
        let answer = match &disagreement.claim {
            Some(claim) => {
                console.words(&AgreementLine::OfAClaim { whole, point, claim: excerpt(claim, LONGEST_CLAIM) })
            }
            None if point > 0 => console.words(&AgreementLine::OfAPoint { whole, point }),
            None => whole,
        };
        console.show(&AgreementLine::FarApart {
            dimension: console.term(Term::Dimension, &result.dimension),
            answer,
            judge: disagreement.judge,
            humans: disagreement.human,
        });
    }
}

fn show_ceiling(agreement: &Agreement, console: Console) {
    if agreement.humans.iter().all(|humans| humans.shared_items == 0) {
        return;
    }
    let headings = console.headings(&[
        ("dimension", "维度"),
        ("raters", "评分者"),
        ("shared\nanswers", "至少两人\n评过的回答"),
        ("Spearman, one\nagainst the rest", "Spearman\n一人对其余人"),
        ("alpha,\nordinal", "alpha\n（有序）"),
        ("AC2", "AC2"),
        ("ICC(A,1)", "ICC(A,1)"),
        ("answers\nin ICC", "计入 ICC\n的回答"),
    ]);
    let rows = agreement.humans.iter().map(|humans| {
        vec![
            console.term(Term::Dimension, &humans.dimension),
            humans.raters.to_string(),
            humans.shared_items.to_string(),
            number(humans.ceiling, 2),
            stacked(&humans.alpha_ordinal, 2, console),
            stacked(&humans.ac2_quadratic, 2, console),
            stacked(&humans.icc_a1, 2, console),
            humans.icc_items.to_string(),
        ]
    });
    console.show_after_blank_line(&AgreementLine::CeilingTitle);
    console.show_table(headings, rows);
    for labels in agreement.humans.iter().filter_map(|humans| humans.labels.as_ref()) {
        console.show(&AgreementLine::RatersOnClaims {
            kappa: inline(&labels.fleiss_kappa, 2, console),
            percent: number(Some(100.0 * labels.unanimous), 0),
        });
    }
}

fn show_floor(agreement: &Agreement, console: Console) {
    if agreement.baselines.is_empty() {
        return;
    }
    let headings = console.headings(&[
        ("dimension", "维度"),
        ("by", "依据"),
        ("Spearman", "Spearman"),
        ("a judge's lead over it", "评审高出多少"),
    ]);
    let rows = agreement.baselines.iter().map(|baseline| {
        let leads: Vec<String> =
            baseline.judge_lead.iter().map(|(judge, lead)| format!("{judge} {}", inline(lead, 2, console))).collect();
        vec![
            console.term(Term::Dimension, &baseline.dimension),
            console.term(Term::Baseline, &baseline.name),
            inline(&baseline.spearman, 2, console),
            leads.join("\n"),
        ]
    });
    console.show_after_blank_line(&AgreementLine::FloorTitle);
    console.show_table(headings, rows);
}

fn show_judge_pairs(agreement: &Agreement, console: Console) {
    let pairs = &agreement.judge_pairs;
    if pairs.is_empty() {
        return;
    }
    let clear_pairs: Vec<_> = pairs.iter().filter(|pair| is_beyond_chance(pair.p_adjusted)).collect();
    console.show_after_blank_line(&AgreementLine::JudgePairsTitle { clear: clear_pairs.len(), total: pairs.len() });
    if clear_pairs.is_empty() {
        return;
    }
    let headings = console.headings(&[
        ("dimension", "维度"),
        ("a", "a"),
        ("b", "b"),
        ("a minus b", "a 减 b"),
        ("adjusted p", "校正后的 p 值"),
    ]);
    let rows = clear_pairs.iter().map(|pair| {
        vec![
            console.term(Term::Dimension, &pair.dimension),
            pair.a.clone(),
            pair.b.clone(),
            inline(&pair.difference, 2, console),
            p_value(pair.p_adjusted),
        ]
    });
    console.show_table(headings, rows);
}

fn show_corrected(agreement: &Agreement, dimension: &str, console: Console) {
    let means: Vec<_> = agreement.corrected.iter().filter(|mean| mean.dimension == dimension).collect();
    if means.iter().all(|mean| 100 * mean.labelled > MOST_RATED_PERCENT * mean.total) {
        return;
    }
    let headings = console.headings(&[
        ("judge", "评审"),
        ("model", "模型"),
        ("rated", "已评回答"),
        ("judge's mean", "评审的均分"),
        ("corrected (95%)", "校正后（95% 区间）"),
    ]);
    let rows = means.iter().map(|mean| {
        let mut figure = inline(&mean.estimate, 2, console);
        if mean.is_the_raters_mean_alone() {
            figure = format!("{figure}\n{}", console.choose("not corrected: raters' mean", "未校正：仅为评分者均分"));
        }
        vec![
            mean.judge.clone(),
            mean.model.clone().unwrap_or_default(),
            format!("{}/{}", mean.labelled, mean.total),
            number(Some(mean.judge_mean), 2),
            figure,
        ]
    });
    let dimension = console.term(Term::Dimension, dimension);
    console.show_after_blank_line(&AgreementLine::CorrectedTitle { dimension });
    console.show_table(headings, rows);
    if means.iter().any(|mean| mean.is_the_raters_mean_alone()) {
        console.show(&bundled_strings(console).owned("note_uncorrected"));
    }
}

kinds! {
    enum AgreementLine {
        Matched { matched: usize, ratings: usize } => {
            en: "{matched} of {ratings} human ratings matched a judge's score.",
            zh: "{ratings} 条人工评分中，{matched} 条与评审的分数对应。",
        }
        JudgeTitle { judge: String } => {
            en: "{judge} against the raters, with 95% intervals",
            zh: "评审与评分者对照，附 95% 区间：{judge}",
        }
        PartOf { part: usize, total: usize } => {
            en: "{part} of {total}",
            zh: "{part}/{total}",
        }
        Answer { answer: String } => {
            en: "  Can it be trusted in the rated dimensions? {answer}.",
            zh: "  在已评的维度上，这个评审可信吗？{answer}。",
        }
        AboutStandIns { epsilon: f64 } => {
            en: "\"Stands in for raters\" is the alternative annotator test, and no part of the verdict. It asks of \
                 each rater: is the judge as close to the other raters as this one is, if it gets a head start of \
                 {epsilon}? It goes by distance in points, and Spearman by order. So it can be high beside a low \
                 Spearman, if scores are all alike or raters disagree. It can be low beside a high one, if the judge \
                 is stricter or milder throughout.",
            zh: "“可替代的评分者”是替代标注者检验的结果，不参与上面的判定。它统计的是：让评审占 {epsilon} 的优势后，\
                 有几位评分者可被证实不比评审更接近其余评分者。它看的是分数相差多少，而不是排序，\
                 所以 Spearman 相关很低时它也可能很高（分数都差不多，或评分者彼此不一致），\
                 相关很高时它也可能很低（评审一贯偏严或偏宽）。",
        }
        Verdict { dimension: String, verdict: String } => {
            en: "  {dimension}: {verdict}",
            zh: "  {dimension}：{verdict}",
        }
        LengthBias { dimension: String, liking: LikingForLength, judge: String, humans: String } => {
            en: "  In {dimension} it {liking} (Spearman with length {judge}, theirs {humans}).",
            zh: "  在“{dimension}”上，它{liking}（与长度的 Spearman 相关：评审 {judge}，评分者 {humans}）。",
        }
        Leanings { dimension: String, leanings: Listed } => {
            en: "  In {dimension} it treats some models better or worse than the humans do: {leanings}.",
            zh: "  在“{dimension}”上，与评分者相比，它对这些模型有所偏向：{leanings}。",
        }
        FarApart { dimension: String, answer: String, judge: f64, humans: f64 } => {
            en: "  Among the largest differences in {dimension}: {answer} (judge {judge:.2}, humans {humans:.2})",
            zh: "  “{dimension}”上相差最多的回答之一：{answer}（评审 {judge:.2}，评分者 {humans:.2}）",
        }
        OfAClaim { whole: String, point: u32, claim: String } => {
            en: "{whole}, claim {point} “{claim}”",
            zh: "{whole}，第 {point} 条陈述“{claim}”",
        }
        OfAPoint { whole: String, point: u32 } => {
            en: "{whole}, point {point}",
            zh: "{whole}，第 {point} 条要点",
        }
        NextStepsTitle => {
            en: "What to do next",
            zh: "下一步",
        }
        CeilingTitle => {
            en: "The ceiling: raters against each other",
            zh: "上限：评分者之间的一致性",
        }
        RatersOnClaims { kappa: String, percent: String } => {
            en: "On single claims the raters have a Fleiss' kappa of {kappa}, and are unanimous on {percent}%.",
            zh: "在逐条陈述上，评分者之间的 Fleiss kappa 为 {kappa}，意见完全一致的占 {percent}%。",
        }
        FloorTitle => {
            en: "The floor: Spearman per answer without a judge",
            zh: "下限：不用评审时的逐条 Spearman 相关",
        }
        JudgePairsTitle { clear: usize, total: usize } => {
            en: "Judge against judge: {clear} of {total} differences in Spearman per answer are beyond chance",
            zh: "评审之间的比较：逐条 Spearman 相关的 {total} 个差值中，{clear} 个超出随机波动",
        }
        CorrectedTitle { dimension: String } => {
            en: "Each model's {dimension} on the humans' scale, if the rated answers are a random subset",
            zh: "按评分者尺度校正的各模型“{dimension}”（前提是已评的回答为随机抽取）",
        }
        Rule { rule: String } => {
            en: "The rule: {rule}",
            zh: "判定规则：{rule}",
        }
    }
}

kinds! {
    enum LikingForLength {
        Greater => {
            en: "favours long answers more than the humans do",
            zh: "比评分者更偏爱长回答",
        }
        Smaller => {
            en: "favours long answers less than the humans do",
            zh: "不如评分者那样偏爱长回答",
        }
        Unclear => {
            en: "shows no clear liking for length beyond the humans'",
            zh: "对长度的偏好与评分者没有明显差别",
        }
    }
}
