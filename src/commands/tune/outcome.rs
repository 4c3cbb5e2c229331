//! Turns the contenders' verdicts into the result of a tuning, and into the profile of the judge that it chose.

use indexmap::IndexMap;

use super::setup::Setup;
use crate::analysis::score;
use crate::analysis::tuning::{
    self, CallTotals, Conclusion, Cost, Entry, FORMAT, JudgeOnBothParts, Part, PartInBrief, Selection,
    SelectionOptions, TuningResult, Variant, VariantResult,
};
use crate::client::event::{Event, Listener};
use crate::domain::calibration::Calibration;
use crate::domain::manifest::{Judging, Jury, Manifest};
use crate::domain::notice::{Notice, Refusal, Result, kinds};
use crate::domain::profile::JudgeProfile;
use crate::domain::record::Records;
use crate::domain::rubric::RubricKind;
use crate::run::trial::FinishedTrial;
use crate::settings::config::Config;
use crate::stats::bootstrap::Bootstrap;
use crate::store::held_out_uses::{HeldOutUse, HeldOutUses};
use crate::text::digest;

/// The run's own judge is the first contender, and the first variant.
const CURRENT: usize = 0;

pub struct Outcome {
    pub result: TuningResult,
    pub profile: JudgeProfile,
}

/// What each contender did, in their order.
struct Evidence<'a> {
    setup: &'a Setup<'a>,
    manifests: Vec<&'a Manifest>,
    entries: Vec<Entry>,
    costs: Vec<Cost>,
}

/// The result has no warnings yet. The listener hears them.
pub fn conclude(setup: &Setup, trials: &[FinishedTrial], config: &Config, listener: &Listener) -> Result<Outcome> {
    let Setup { request, rated, .. } = setup;
    let seed = request.ratings.seed;
    let bootstrap = Bootstrap { resamples: request.ratings.resamples as usize, seed };
    let evidence = Evidence::new(setup, trials, config);
    let options = SelectionOptions { max_unscored: request.calls.results.max_unscored, bootstrap };
    let selection = tuning::select(&rated.ratings, &evidence.entries, options);
    let (chosen, current) = (&selection.variants[selection.chosen], &selection.variants[CURRENT]);
    let variants = evidence.describe(&selection);
    for warning in variants.iter().filter_map(|variant| warning_of_gaps(variant, rated.answers.len())) {
        listener(Event::Warning(warning));
    }

    let comparison = tuning::compare(Part::HeldOut, &rated.ratings, &chosen.scores, &current.scores, bootstrap);
    let is_a_change = selection.chosen != CURRENT;
    let uses = if is_a_change {
        evidence.count_this_use(chosen, listener)?
    } else {
        HeldOutUses::read(&request.folders_with_ratings())?.count_for(&rated.fingerprints_in(Part::HeldOut))
    };
    let conclusion = Conclusion::of(&variants, &variants[selection.chosen], &comparison, uses);
    let kept = if matches!(conclusion, Conclusion::Worse { .. }) { CURRENT } else { selection.chosen };
    let (calibration, why_no_calibration) = if request.calibrates && rated.rubric().kind == RubricKind::Dimensions {
        match tuning::calibrate(&rated.ratings, &selection.variants[kept].scores, rated.scale, seed) {
            Ok(check) => (Some(check), None),
            Err(why) => (None, Some(why)),
        }
    } else {
        (None, None)
    };
    let profile = evidence.profile(&selection.variants[kept], calibration.as_ref().map(|check| check.points.clone()));

    let in_brief = |part| PartInBrief { answers: rated.in_part(part).count(), cases: rated.ids_in(part) };
    let result = TuningResult {
        format: FORMAT,
        run: setup.run.stored.name.clone(),
        metric: rated.rubric().name_of_the_mean_over(&rated.dimensions),
        seed,
        fit: in_brief(Part::Fit),
        held_out: in_brief(Part::HeldOut),
        held_out_uses: uses,
        difference: if is_a_change { Some(comparison.difference.clone()) } else { None },
        p: if is_a_change { comparison.p_value() } else { None },
        p_adjusted: if is_a_change { comparison.p_value_after(uses) } else { None },
        improved: matches!(conclusion, Conclusion::Improved { .. }),
        conclusion: conclusion.into(),
        profile_of: variants[kept].name.clone(),
        chosen: JudgeOnBothParts { variant: variants[selection.chosen].clone(), held_out: comparison.challenger },
        current: JudgeOnBothParts { variant: variants[CURRENT].clone(), held_out: comparison.incumbent },
        variants,
        calibration,
        why_no_calibration,
        calls: call_totals(trials),
        currency: config.currency.clone(),
        warnings: Vec::new(),
    };
    Ok(Outcome { result, profile })
}

impl<'a> Evidence<'a> {
    fn new(setup: &'a Setup<'a>, trials: &'a [FinishedTrial], config: &Config) -> Self {
        let rated = &setup.rated;
        let cost_of = |manifest: &Manifest, records: &Records| {
            let price_of =
                |judge: &str| config.model(judge).ok().or_else(|| manifest.models.get(judge).cloned())?.price;
            Cost::of(rated, manifest, records, price_of)
        };
        let run = setup.run.stored;
        let mut manifests = vec![&run.plan.manifest];
        let mut all_scores = vec![rated.scores_of(rated.answers.iter().map(|answer| answer.item))];
        let mut costs = vec![cost_of(&run.plan.manifest, &run.records)];
        for FinishedTrial { plan, records, .. } in trials {
            manifests.push(&plan.manifest);
            all_scores.push(rated.scores_of(&score::items(plan, records)));
            costs.push(cost_of(&plan.manifest, records));
        }
        let benches = setup.contenders.iter().map(|contender| contender.bench);
        let entries = benches.zip(all_scores).map(|(bench, scores)| Entry { bench, scores }).collect();
        Self { setup, manifests, entries, costs }
    }

    fn judges_of(&self, variant: &Variant) -> Vec<String> {
        let members = variant.members.iter().map(|&member| &self.setup.contenders[member]);
        members.flat_map(|contender| contender.judging.judges.clone()).collect()
    }

    fn describe(&self, selection: &Selection) -> Vec<VariantResult> {
        let mut described = Vec::new();
        for variant in &selection.variants {
            let first = &self.setup.contenders[variant.members[0]];
            let judges = self.judges_of(variant);
            let costs: Vec<Cost> = variant.members.iter().map(|&member| self.costs[member]).collect();
            described.push(VariantResult {
                name: first.name_for(&judges),
                judges,
                prompt: first.prompt_file.as_ref().map(|file| file.display().to_string()),
                shots: first.shots(),
                current: variant.members == [CURRENT],
                fit: variant.fit.clone(),
                unscored: variant.unscored,
                complete: variant.is_complete,
                cost: Cost::of_a_jury(&costs),
            });
        }
        if let [current, others @ ..] = &mut described[..]
            && others.iter().any(|other| other.name == current.name)
        {
            current.name = format!("{}@{}", current.name, self.setup.run.stored.name);
        }
        described
    }

    /// Enters this look at the held-out part in the run's folder, and returns how many there have been.
    fn count_this_use(&self, chosen: &Variant, listener: &Listener) -> Result<usize> {
        let Setup { request, rated, .. } = self.setup;
        let cases = rated.fingerprints_in(Part::HeldOut);
        let humans: Vec<f64> = rated.ratings.iter().map(|rating| rating.human).collect();
        // Variants that were not chosen never met the held-out cases, so they make no other comparison of it.
        let seen = (&cases, &humans, &chosen.scores, &self.entries[CURRENT].scores);

        let mut uses = HeldOutUses::read(&request.folders_with_ratings())?;
        uses.add(HeldOutUse { comparison: digest::short(digest::of_json(&seen)), cases: cases.clone() });
        if let Err(cause) = uses.write(&request.run) {
            listener(Event::Warning(TuneWarning::UseNotCounted { cause }.into()));
        }
        let count = uses.count_for(&cases);
        if count > 1 {
            listener(Event::Warning(TuneWarning::UsedBefore { count }.into()));
        }
        Ok(count)
    }

    fn profile(&self, chosen: &Variant, points: Option<Vec<[f64; 2]>>) -> JudgeProfile {
        let Setup { rated, contenders, .. } = self.setup;
        let mut judging = Judging { judges: self.judges_of(chosen), ..contenders[chosen.members[0]].judging.clone() };
        if chosen.members.len() > 1 {
            judging.options.jury = Jury::Mean;
        }
        let tuning = judging.tuning.get_or_insert_default();
        tuning.calibration = points.map(|points| Calibration { dimensions: rated.dimensions.clone(), points });
        tuning.chosen_on.extend(rated.fingerprints_in(Part::Fit));
        tuning.chosen_on.sort_unstable();
        tuning.chosen_on.dedup();

        let mut tried_as = IndexMap::new();
        for &member in &chosen.members {
            for judge in &contenders[member].judging.judges {
                tried_as.insert(judge.clone(), self.manifests[member].judge_identity(judge));
            }
        }
        JudgeProfile::new(judging, tried_as)
    }
}

/// A jury's gaps are those of its members, which are told of.
fn warning_of_gaps(variant: &VariantResult, total: usize) -> Option<Notice> {
    let is_a_new_jury = variant.judges.len() > 1 && !variant.current;
    if variant.unscored == 0 || (is_a_new_jury && variant.complete) {
        return None;
    }
    let (name, unscored) = (variant.name.clone(), variant.unscored);
    let warning = if variant.complete {
        TuneWarning::SomeUnscored { name, unscored, total }
    } else if variant.current {
        TuneWarning::CurrentIsIncomplete { name, unscored, total }
    } else {
        TuneWarning::Incomplete { name, unscored, total }
    };
    Some(warning.into())
}

fn call_totals(trials: &[FinishedTrial]) -> CallTotals {
    let counts: Vec<_> = trials.iter().map(|trial| score::call_counts(&trial.plan.manifest, &trial.records)).collect();
    CallTotals {
        sent: counts.iter().map(|counts| counts.sent).sum(),
        cached: counts.iter().map(|counts| counts.cached).sum(),
        failed: counts.iter().map(|counts| counts.failed).sum(),
        spent: counts.iter().try_fold(0.0, |sum, counts| Some(sum + counts.spent?)),
        at_risk: money_at_risk(trials),
    }
}

pub fn money_at_risk(trials: &[FinishedTrial]) -> f64 {
    trials.iter().map(|trial| score::at_risk(&trial.plan.manifest, &trial.records, &trial.unsettled)).sum()
}

kinds! {
    enum TuneWarning {
        SomeUnscored { name: String, unscored: usize, total: usize } => {
            en: "{name} has no score for {unscored} of the {total} rated answers, which its figures leave out.",
            zh: "{total} 个已评的回答中，{name} 有 {unscored} 个没有评出分数，未计入它的结果。",
        }
        Incomplete { name: String, unscored: usize, total: usize } => {
            en: "{name} has no score for {unscored} of the {total} rated answers, more than --max-unscored allows, so \
                 it was not chosen. The same command retries failed calls. To compare it on the rest, which may \
                 flatter it, raise --max-unscored.",
            zh: "{total} 个已评的回答中，{name} 有 {unscored} 个没有评出分数，超过了 --max-unscored 允许的比例，因此不参加挑选。\
                 重新运行同一条命令会重试失败的调用。如要只按其余回答比较（结果可能偏高），请调高 --max-unscored。",
        }
        CurrentIsIncomplete { name: String, unscored: usize, total: usize } => {
            en: "The run's own judge, {name}, has no score for {unscored} of the {total} rated answers. It is compared \
                 on the rest only; resume the run to mend that.",
            zh: "{total} 个已评的回答中，评测自己的评审 {name} 有 {unscored} 个没有分数，只能在其余回答上比较；\
                 继续该评测即可补上。",
        }
        UsedBefore { count: usize } => {
            en: "Held-out cases of this tuning have now been used in {count} comparisons. Each is one more chance of a \
                 lucky result, so p is multiplied by {count}, and the figure of the variant that you settle on may be \
                 too high. Ratings of new cases are the cure.",
            zh: "本次留出的病例已累计用于 {count} 次比较。每比较一次，就多一次碰巧得到好结果的机会，因此 p 值乘以 {count}，\
                 您最终选定方案的结果也可能偏高。根本的办法是请人评新的病例。",
        }
        UseNotCounted { cause: Refusal } => {
            en: "Later tunings will not know of this use of the held-out cases: {cause}",
            zh: "以后的调优将无法得知留出的病例已用过这一次：{cause}",
        }
    }
}
