//! Finds a file that holds the raters' consensus or their mean, and would make them seem to agree.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::derived::{GivenScore, ScoreTable};
use super::name_patterns::pattern;
use super::notices::RatingFileWarning;
use crate::analysis::agreement::{Ratings, Scales};
use crate::domain::notice::{Notice, kinds};
use crate::text::names::loose;

const CHINESE_BEFORE: &str = "专家组?|医生|医师|最终|讨论后?";
const CHINESE_WORDS: &str = "共识|合议|仲裁|裁定|一致意见|金标准";
const CHINESE_AFTER: &str = "评分|打分|得分|分数|分|结果|意见|表";
const ENGLISH_BEFORE: &str = "experts?|panel|doctors?|human|final|ratings?";
const ENGLISH_WORDS: &str = "consensus|adjudicated|adjudication|gold_standard";
const ENGLISH_AFTER: &str = "ratings?|scores?|labels?|final";
const VERSION: &str = "[_v0-9]*";

/// The loose form of a name such as `专家共识评分` or `Consensus ratings`. One doctor's `最终评分` is not among them.
static CONSENSUS: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = format!("(?:{CHINESE_BEFORE})*(?:{CHINESE_WORDS})(?:{CHINESE_AFTER})*");
    let english = format!("(?:(?:{ENGLISH_BEFORE})_)*(?:{ENGLISH_WORDS})(?:_(?:{ENGLISH_AFTER}))*");
    pattern(&format!("^(?:{chinese}|{english}){VERSION}$"))
});

/// The only rater of a file.
pub struct LoneRater {
    pub file: String,
    pub name: String,
}

/// Takes out each of these raters that is no person, and gives a warning for each that is or may be none.
pub fn pass_over_consensus(ratings: &mut Ratings, lone_raters: Vec<LoneRater>, scales: &Scales) -> Vec<Notice> {
    if lone_raters.is_empty() || ratings.raters.len() < 2 {
        return Vec::new();
    }
    let table = table_of(ratings, scales);
    let mut is_derived = vec![false; ratings.raters.len()];
    let mut warnings = Vec::new();
    let mut of_people = Vec::new();
    for LoneRater { file, name } in lone_raters {
        let Some(rater) = ratings.raters.get_index_of(&name) else { continue };
        if CONSENSUS.is_match(&loose(&name)) && table.has_company(rater, &is_derived) {
            is_derived[rater] = true;
            warnings.push(ConsensusWarning::NamedAsAConsensus { file, name }.into());
        } else {
            of_people.push((rater, LoneRater { file, name }));
        }
    }
    for (rater, LoneRater { file, name }) in of_people {
        let Some(fit) = table.explain(rater, &is_derived) else { continue };
        let is_inferred = true;
        is_derived[rater] = table.is_certain(rater, &fit, is_inferred);
        let formula = fit.formula;
        warnings.push(Notice::from(if is_derived[rater] {
            RatingFileWarning::DerivedScores { file, name, formula }
        } else {
            RatingFileWarning::MayBeDerived { file, name, formula }
        }));
    }
    for rater in (0..is_derived.len()).rev().filter(|&rater| is_derived[rater]) {
        ratings.remove_rater(rater);
    }
    warnings
}

fn table_of(ratings: &Ratings, scales: &Scales) -> ScoreTable {
    // Two files may spell one dimension differently.
    let dimensions: Vec<String> = ratings.dimensions.iter().map(|name| loose(&scales.name_of(name)).into()).collect();
    let mut subjects: IndexMap<(usize, &str), Vec<GivenScore>> = IndexMap::new();
    for rating in &ratings.scores {
        let given = GivenScore { rater: rating.rater, score: rating.score };
        subjects.entry((rating.answer, &dimensions[rating.dimension])).or_default().push(given);
    }
    ScoreTable::new(ratings.raters.clone(), subjects.into_values().collect())
}

kinds! {
    enum ConsensusWarning {
        NamedAsAConsensus { file: String, name: String } => {
            en: "{file}: by its name, `{name}` is the raters' consensus and no rater, so it was passed over. To check \
                 the judge against it, give it alone; if it is a person's, rename it.",
            zh: "{file}：从名称看，`{name}` 是评分者的共识而不是一位评分者，已跳过。如需用它核对评审，请单独提供；\
                 如果它是某个人的评分，请改名。",
        }
    }
}
