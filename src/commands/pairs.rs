//! Writes the preference pairs of some run folders.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::analysis::preferences::{LeftOutCounts, Margin, Preferences};
use crate::analysis::score::Scored;
use crate::domain::notice::{Common, Context, Listed, Notice, Result, kinds};
use crate::output::export::{LLAMA_FACTORY_FILE, LlamaFactoryLine, TrlLine};
use crate::store::files::{Survives, replace_file};
use crate::store::folder::StoredRun;
use crate::store::json_lines::write_lines;
use crate::store::owned_files::ensure_no_run_owns;
use crate::store::run_names;

#[derive(Serialize)]
pub struct WrittenPairs {
    /// TRL's file comes first.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    pub pairs: usize,
    pub answers: usize,
    pub left_out: LeftOutCounts,
    pub warnings: Vec<Notice>,
}

/// TRL's file is `out`. LLaMA-Factory's files get a folder beside it, so that no `dataset_info.json` of the user's is
/// written over.
pub fn write(paths: &[PathBuf], out: &Path, margin: Margin) -> Result<WrittenPairs> {
    let stored = run_names::read_all(paths)?;
    let runs: Vec<Scored> = stored.iter().map(StoredRun::score).collect();
    let Preferences { pairs, answers, left_out } = Preferences::of(&runs, margin)?;
    let for_trl: Vec<TrlLine> = pairs.iter().map(TrlLine::of).collect();
    let for_llama_factory: Vec<LlamaFactoryLine> = pairs.iter().filter_map(LlamaFactoryLine::of).collect();

    let stem = out.file_stem().unwrap_or_default().to_string_lossy();
    let second_folder = out.with_file_name(format!("{stem}-llamafactory"));
    let second_file = second_folder.join(LLAMA_FACTORY_FILE);
    let description = second_folder.join("dataset_info.json");
    for path in [out, second_file.as_path(), description.as_path()] {
        ensure_no_run_owns(path)?;
    }
    fs::create_dir_all(&second_folder).with_context(|| Common::CannotWrite { path: out.to_owned() })?;
    replace_file(out, Survives::ACrash, |file| write_lines(file, &for_trl, |line| line))?;
    replace_file(&second_file, Survives::ACrash, |file| write_lines(file, &for_llama_factory, |line| line))?;
    replace_file(&description, Survives::ACrash, |file| writeln!(file, "{:#}", LlamaFactoryLine::dataset_info()))?;

    let mut warnings: Vec<Notice> = stored.iter().flat_map(|run| run.damage.iter().cloned()).collect();
    warnings.extend(about_masking(&stored).map(Notice::from));
    if pairs.is_empty() {
        warnings.push(PairsWarning::NoPairs.into());
    }
    if for_llama_factory.len() < pairs.len() {
        warnings.push(PairsWarning::NotForLlamaFactory { count: pairs.len() - for_llama_factory.len() }.into());
    }
    let files = vec![out.to_owned(), second_file, description];
    Ok(WrittenPairs { files, pairs: pairs.len(), answers, left_out, warnings })
}

/// A file of masked and unmasked text is easily taken for masked.
fn about_masking(runs: &[StoredRun]) -> Option<PairsWarning> {
    let unmasked: Vec<&StoredRun> = runs.iter().filter(|run| run.plan.manifest.privacy.masking.is_none()).collect();
    if unmasked.is_empty() || unmasked.len() == runs.len() {
        return None;
    }
    Some(PairsWarning::PartlyMasked { runs: Listed::all(unmasked.iter().map(|run| &run.name)) })
}

kinds! {
    enum PairsWarning {
        NoPairs => {
            en: "no pair could be made, so the files are empty",
            zh: "没有可用的配对，文件为空",
        }
        NotForLlamaFactory { count: usize } => {
            en: "LLaMA-Factory takes only messages in which the user and the assistant take turns. Pairs that are in \
                 TRL's file alone: {count}",
            zh: "LLaMA-Factory 只接受用户与助手轮流发言的消息。有 {count} 对只写入了 TRL 的文件",
        }
        PartlyMasked { runs: Listed } => {
            en: "only some of the runs are masked: pairs from {runs} hold any identifiers that their cases have",
            zh: "只有部分评测遮蔽了身份信息：来自 {runs} 的配对保留了病例中原有的身份信息",
        }
    }
}
