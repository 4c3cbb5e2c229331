//! The revisions that a request gives its models, in place of those in the config.

use indexmap::IndexMap;

use super::notice::{Result, bail, ensure, kinds};
use crate::text::excerpt::excerpt;

const LONGEST_QUOTE: usize = 60;

/// Reads texts of the form `NAME=TEXT`, and gives each model's revision.
pub fn parse(texts: &[String]) -> Result<IndexMap<&str, &str>> {
    let mut revisions = IndexMap::new();
    for text in texts {
        // A blank revision is most likely a variable that a script did not set, and must not pass for none.
        let (name, revision) = match text.split_once('=') {
            Some((name, revision)) if !name.trim().is_empty() && !revision.trim().is_empty() => {
                (name.trim(), revision.trim())
            }
            _ => bail!(RevisionRefusal::Malformed { text: excerpt(text, LONGEST_QUOTE) }),
        };
        let earlier = revisions.insert(name, revision);
        ensure!(
            earlier.is_none_or(|earlier| earlier == revision),
            RevisionRefusal::TwoForOneModel { model: excerpt(name, LONGEST_QUOTE) }
        );
    }
    Ok(revisions)
}

kinds! {
    enum RevisionRefusal {
        Malformed { text: String } => {
            settings: [Revision],
            en: "{Revision} has `{text}`; write a model's name and its revision, such as qwen=2026-06",
            zh: "{Revision} 的值是 `{text}`；请写明模型的名称和版本，如 qwen=2026-06",
        }
        TwoForOneModel { model: String } => {
            settings: [Revision],
            en: "{Revision} gives {model} two revisions; keep one",
            zh: "{Revision} 给 {model} 指定了两个版本；请只保留一个",
        }
    }
}
