//! Lists the judges that are tried: each model with each prompt, without examples and with them.

use std::path::PathBuf;

use super::request::TuneRequest;
use crate::analysis::tuning::{self, RatedAnswers};
use crate::domain::manifest::{Judging, Jury, LEXICAL, Manifest};
use crate::domain::model::Model;
use crate::domain::notice::{Context, Result, Verbatim};
use crate::domain::rubric::RubricKind;
use crate::domain::tuning::Tuning;
use crate::grading::judge::JudgePrompt;
use crate::input::InputFile;
use crate::settings::assets::Assets;
use crate::settings::config::Config;

const EXAMPLES_PROMPT: &str = "judge/examples.txt";
/// The bench of the run's own prompt without examples.
const PLAIN_BENCH: usize = 0;

pub struct Contender {
    pub judging: Judging,
    /// The file of its prompt, unless that is the run's.
    pub prompt_file: Option<PathBuf>,
    /// See [`tuning::Entry::bench`].
    pub bench: Option<usize>,
}

impl Contender {
    pub fn shots(&self) -> u32 {
        self.judging.examples().map_or(0, |examples| examples.shots)
    }

    /// What a variant of these judges with its prompt and its examples is called, as in `glm+qwen/strict.txt/3-shot`.
    pub fn name_for(&self, judges: &[String]) -> String {
        let mut name = judges.join("+");
        if let Some(file) = &self.prompt_file {
            name = format!("{name}/{}", file.display());
        }
        if self.shots() > 0 {
            name = format!("{name}/{}-shot", self.shots());
        }
        name
    }
}

/// The first is the run's `own` judging, whose verdicts exist. `tried` is a manifest with the judges to try.
pub fn list(
    request: &TuneRequest,
    rated: &RatedAnswers,
    (run, own): (&Manifest, &Judging),
    tried: &Manifest,
    config: &Config,
    assets: &Assets,
) -> Result<Vec<Contender>> {
    // Under the other rubrics a jury's members depend on the first, or are not averaged.
    let allows_juries = matches!(own.rubric.kind, RubricKind::Dimensions | RubricKind::Criteria);
    let is_plain = is_a_plain_judge_of_the_config(run, own, tried, config);
    let bench = if allows_juries && is_plain { Some(PLAIN_BENCH) } else { None };
    let mut contenders = vec![Contender { judging: own.clone(), prompt_file: None, bench }];

    for (number, bench) in benches(request, rated, own, assets)?.into_iter().enumerate() {
        for judge in tried.judging.iter().flat_map(|judging| &judging.judges) {
            let is_the_current_one = number == PLAIN_BENCH && is_plain && own.judges[0] == *judge;
            let reads_no_prompt = judge == LEXICAL && number != PLAIN_BENCH;
            if is_the_current_one || reads_no_prompt {
                continue;
            }
            contenders.push(Contender {
                judging: Judging { judges: vec![judge.clone()], ..bench.judging.clone() },
                prompt_file: bench.prompt_file.clone(),
                bench: if allows_juries { Some(number) } else { None },
            });
        }
    }
    Ok(contenders)
}

/// Whether the run has one judge without examples, whose name still stands for the same model.
fn is_a_plain_judge_of_the_config(run: &Manifest, own: &Judging, tried: &Manifest, config: &Config) -> bool {
    let [judge] = &own.judges[..] else { return false };
    let now = tried.models.get(judge).cloned().or_else(|| config.model(judge).ok());
    let is_unchanged = match (run.models.get(judge), now) {
        (Some(then), Some(Model { endpoint, sampling, .. })) => then.endpoint == endpoint && then.sampling == sampling,
        _ => judge == LEXICAL,
    };
    is_unchanged && own.examples().is_none()
}

/// A prompt with its examples, which is tried with every judge.
struct Bench {
    judging: Judging,
    prompt_file: Option<PathBuf>,
}

fn benches(request: &TuneRequest, rated: &RatedAnswers, own: &Judging, assets: &Assets) -> Result<Vec<Bench>> {
    let mut plain = Judging { tuning: None, ..own.clone() };
    plain.options.jury = Jury::Mean;
    let mut benches = vec![Bench { judging: plain.clone(), prompt_file: None }];
    for path in &request.prompts {
        let judging = Judging { prompt: InputFile::open(path)?.text()?, ..plain.clone() };
        JudgePrompt::new(&judging).context(Verbatim(path.display().to_string()))?;
        // A file that holds the run's own prompt is that variant, and is not paid for twice.
        if benches.iter().all(|bench| bench.judging.prompt != judging.prompt) {
            benches.push(Bench { judging, prompt_file: Some(path.clone()) });
        }
    }
    if request.shots == 0 {
        return Ok(benches);
    }

    let examples = tuning::choose_examples(rated, request.shots, assets.prompt(EXAMPLES_PROMPT)?)?;
    let tuning = Tuning { examples: Some(examples), ..Tuning::default() };
    let mut with_examples = Vec::new();
    for bench in &benches {
        let judging = Judging { tuning: Some(tuning.clone()), ..bench.judging.clone() };
        JudgePrompt::new(&judging)?;
        with_examples.push(Bench { judging, prompt_file: bench.prompt_file.clone() });
    }
    benches.extend(with_examples);
    Ok(benches)
}
