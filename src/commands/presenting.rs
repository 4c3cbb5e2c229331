//! Checks the title and the names that a user gives a report against its runs.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use crate::analysis::conclusions::Presentation;
use crate::domain::notice::{Result, Suggestion, bail, ensure, kinds};
use crate::store::folder::{RunFolder, StoredRun};
use crate::text::excerpt::excerpt;

const LONGEST_QUOTE: usize = 60;

/// Each name has the form `NAME=TEXT`.
#[derive(Debug, Default)]
pub struct PresentationRequest {
    pub title: Option<String>,
    pub trend: bool,
    pub model_names: Vec<String>,
    pub evaluation_names: Vec<String>,
}

/// Each way to write a thing's name, and the name that the presentation knows it by.
type Spellings = IndexMap<String, String>;

impl PresentationRequest {
    /// `folders` are those of the runs, in their order.
    pub fn checked(&self, runs: &[StoredRun], folders: &[RunFolder]) -> Result<Presentation> {
        let title = self.title.as_deref().map(str::trim);
        ensure!(title != Some(""), PresentingRefusal::BlankTitle);

        let mut models = Spellings::new();
        let mut evaluations = Spellings::new();
        for (run, folder) in runs.iter().zip(folders) {
            let manifest = &run.plan.manifest;
            if manifest.is_an_audit() {
                continue;
            }
            models.extend(manifest.candidates.iter().map(|model| (model.clone(), model.clone())));
            let mut names = vec![run.name.as_str()];
            for planned in &manifest.tasks {
                names.extend([manifest.title_of(&planned.task.name), planned.task.name.as_str()]);
                names.extend(planned.task.suite());
            }
            evaluations.extend(names.into_iter().map(|name| (name.to_owned(), name.to_owned())));
            for spelling in [folder.name(), folder.path.display().to_string()] {
                evaluations.entry(spelling).or_insert_with(|| run.name.clone());
            }
        }
        ensure!(!self.trend || !models.is_empty(), PresentingRefusal::NoRunToDraw);

        Ok(Presentation {
            title: title.map(str::to_owned),
            as_a_trend: self.trend,
            model_names: names(&self.model_names, &models, &NameSetting::Model)?,
            evaluation_names: names(&self.evaluation_names, &evaluations, &NameSetting::Evaluation)?,
        })
    }
}

fn names(texts: &[String], spellings: &Spellings, setting: &NameSetting) -> Result<IndexMap<String, String>> {
    let mut names = IndexMap::new();
    for text in texts {
        let (known, shown) = read_name(text, spellings, setting)?;
        let earlier = names.insert(known.to_owned(), shown.to_owned());
        ensure!(
            earlier.is_none_or(|earlier| earlier == shown),
            PresentingRefusal::TwoNames { setting: setting.clone(), name: known.to_owned() }
        );
    }
    Ok(names)
}

/// A model such as `lr=3e-4` has an equals sign of its own, so each sign is tried, from the last.
fn read_name<'a>(text: &'a str, spellings: &'a Spellings, setting: &NameSetting) -> Result<(&'a str, &'a str)> {
    let mut first_name = None;
    for (offset, sign) in text.rmatch_indices(['=', '＝']) {
        let name = text[..offset].trim();
        let shown = text[offset + sign.len()..].trim();
        if name.is_empty() || shown.is_empty() {
            continue;
        }
        // Paths are equal with and without the slash that a shell adds.
        if let Some((_, known)) = spellings.iter().find(|(spelling, _)| Path::new(spelling) == Path::new(name)) {
            return Ok((known, shown));
        }
        first_name = Some(name);
    }
    let setting = setting.clone();
    let Some(name) = first_name else {
        bail!(PresentingRefusal::Malformed { setting, text: excerpt(text, LONGEST_QUOTE) });
    };
    let suggestion = Suggestion::new(name, spellings.values().map(String::as_str).collect::<IndexSet<_>>());
    bail!(PresentingRefusal::Unknown { setting, name: excerpt(name, LONGEST_QUOTE), suggestion })
}

kinds! {
    enum NameSetting {
        Model => {
            en: "--model-name",
            zh: "--model-name",
            service: {
                en: "`model_name`",
                zh: "`model_name`",
            },
        }
        Evaluation => {
            en: "--evaluation-name",
            zh: "--evaluation-name",
            service: {
                en: "`evaluation_name`",
                zh: "`evaluation_name`",
            },
        }
    }
}

kinds! {
    enum PresentingRefusal {
        BlankTitle => {
            en: "the title is blank; give it a text, or leave it out",
            zh: "标题是空的；请填写文字，或不要指定标题",
        }
        NoRunToDraw => {
            en: "a trend needs a run that grades models, and an audit or an agreement is none; name one",
            zh: "趋势图需要给模型评分的评测，评审检验和一致性结果不算；请指定一个",
        }
        Malformed { setting: NameSetting, text: String } => {
            en: "{setting} has `{text}`; write the present name, `=`, and the name to show",
            zh: "{setting} 的值是 `{text}`；请依次写现在的名称、`=` 和要显示的名称",
        }
        Unknown { setting: NameSetting, name: String, suggestion: Suggestion } => {
            en: "{setting} names `{name}`, which is not in these runs; {suggestion}",
            zh: "{setting} 指定了 `{name}`，而这些评测中没有它；{suggestion}",
        }
        TwoNames { setting: NameSetting, name: String } => {
            en: "{setting} gives `{name}` two names; keep one",
            zh: "{setting} 给 `{name}` 指定了两个名称；请只保留一个",
        }
    }
}
