//! Gives a request the judges of its profile, and says where the run departs from what was tried.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::client::event::{Event, Listener};
use crate::domain::manifest::{JudgeOptions, LEXICAL, Manifest};
use crate::domain::notice::{Context, Listed, Refusal, Result, Setting, kinds};
use crate::domain::profile::JudgeProfile;
use crate::input::{self, Origin};
use crate::run::request::{JudgeChoices, Request};
use crate::settings::assets::Assets;
use crate::settings::config::Config;

/// The request as it would be if its flags said what its profile does.
pub fn applied<'a>(request: &'a Request, config: &Config, assets: &Assets) -> Result<Cow<'a, Request>> {
    let Some(origin) = &request.judging.profile_file else { return Ok(Cow::Borrowed(request)) };
    let profile = read(origin, config).map_err(|refusal| refusal.blaming(Setting::JudgeProfile))?;
    if let Some(setting) = contradicted_setting(&request.judging, &profile, assets)? {
        return Err(Refusal::new(ProfileUseRefusal::Contradicted { setting }).blaming(setting));
    }
    let mut request = request.clone();
    request.judging.judges.clone_from(&profile.judges);
    request.judging.options = profile.options();
    request.judging.profile = Some(profile);
    Ok(Cow::Owned(request))
}

fn read(origin: &Origin, config: &Config) -> Result<JudgeProfile> {
    let profile = input::profile::read(&origin.open()?)?;
    for judge in profile.judges.iter().filter(|judge| *judge != LEXICAL) {
        config.model(judge).with_context(|| ProfileUseRefusal::NamesTheJudge { file: origin.name() })?;
    }
    Ok(profile)
}

/// A flag may repeat what the profile says. Anything else would make another judge than the one that was tried.
fn contradicted_setting(choices: &JudgeChoices, profile: &JudgeProfile, assets: &Assets) -> Result<Option<Setting>> {
    let names_other_judges =
        !choices.judges.is_empty() && BTreeSet::from_iter(&choices.judges) != BTreeSet::from_iter(&profile.judges);
    let mut names_another_rubric = false;
    if let Some(name) = &choices.rubric {
        let rubric = assets.rubric(name).map_err(|refusal| refusal.blaming(Setting::Rubric))?;
        names_another_rubric = rubric.substance() != profile.rubric.substance();
    }
    let (given, unset) = (choices.options, JudgeOptions::default());
    let settings = [
        (Setting::Judge, names_other_judges),
        (Setting::Rubric, names_another_rubric),
        (Setting::JudgePrompt, choices.prompt.is_some()),
        (Setting::Jury, given.jury != unset.jury && given.jury != profile.jury),
        (Setting::JudgeSamples, given.samples != unset.samples && given.samples != profile.judge_samples),
        (Setting::ByProbability, given.by_probability && !profile.by_probability),
    ];
    Ok(settings.into_iter().find(|&(_, differs)| differs).map(|(setting, _)| setting))
}

pub fn tell_of(request: &Request, manifest: &Manifest, listener: &Listener) {
    let Some(profile) = &request.judging.profile else { return };
    let in_use = ProfileUse::InUse {
        judges: Listed::all(&profile.judges),
        rubric: profile.rubric.name.clone(),
        shots: profile.examples.as_ref().map_or(0, |examples| examples.shots),
    };
    listener(Event::Notice(in_use.into()));
    for warning in departures(profile, manifest) {
        listener(Event::Warning(warning.into()));
    }
}

fn departures(profile: &JudgeProfile, manifest: &Manifest) -> Vec<ProfileUse> {
    let mut departures = Vec::new();
    for judge in &profile.judges {
        if profile.tried_as.get(judge).is_some_and(|tried| *tried != manifest.judge_identity(judge)) {
            departures.push(ProfileUse::JudgeHasChanged { judge: judge.clone() });
        }
    }
    // A judge that only goes by a new name is still the one that was tried.
    let tried: BTreeSet<String> = profile.tried_as.values().cloned().collect();
    let in_use: BTreeSet<String> = profile.judges.iter().map(|judge| manifest.judge_identity(judge)).collect();
    if departures.is_empty() && !tried.is_empty() && tried != in_use {
        let (tried, judges) = (Listed::all(profile.tried_as.keys()), Listed::all(&profile.judges));
        departures.push(ProfileUse::OtherJudges { tried, judges });
    }
    if profile.is_edited() {
        departures.push(ProfileUse::Edited);
    }
    departures
}

kinds! {
    enum ProfileUseRefusal {
        Contradicted { setting: Setting } => {
            settings: [JudgeProfile],
            en: "{JudgeProfile} settles the judges, the rubric, the prompt and how verdicts are combined; leave out \
                 {setting}",
            zh: "{JudgeProfile} 已确定了评审、评分标准、提示词和合并评审结果的方式；请去掉 {setting}",
        }
        NamesTheJudge { file: String } => {
            en: "`judges` in {file}",
            zh: "{file} 中的 `judges`",
        }
    }
}

kinds! {
    enum ProfileUse {
        InUse { judges: Listed, rubric: String, shots: u32 } => {
            en: "Judging by the profile: {judges}; rubric: {rubric}; rated examples in the prompt: {shots}.",
            zh: "按评审方案评分：评审为 {judges}，评分标准为 {rubric}，提示词中有 {shots} 个人工评分示例。",
        }
        OtherJudges { tried: Listed, judges: Listed } => {
            en: "The profile was measured with {tried}, and now names {judges}. What was measured then, and any \
                 calibration, may not hold; run `clinjudge tune` again.",
            zh: "评审方案是用 {tried} 测定的，现在写的却是 {judges}。当时测得的结果和分数校准可能不再成立；\
                 请重新运行 `clinjudge tune`。",
        }
        Edited => {
            en: "The profile has been edited in its prompt, rubric, examples or way of combining verdicts. What was \
                 measured before, and any calibration, may not hold; run `clinjudge tune` again.",
            zh: "评审方案的提示词、评分标准、示例或合并评审结果的方式已被改动。此前测得的结果和分数校准可能不再成立；\
                 请重新运行 `clinjudge tune`。",
        }
        JudgeHasChanged { judge: String } => {
            en: "The model or the sampling of the judge {judge} is not what it was when the profile was made. What was \
                 measured then, and any calibration, may not hold; run `clinjudge tune` again.",
            zh: "评审 {judge} 的模型或采样设置与生成评审方案时不同。当时测得的结果和分数校准可能不再成立；\
                 请重新运行 `clinjudge tune`。",
        }
    }
}
