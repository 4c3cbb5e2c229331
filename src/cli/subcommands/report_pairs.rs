//! `report --format pairs`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::analysis::preferences::Margin;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::commands::pairs;
use crate::domain::notice::{Listed, Notice, Result, kinds};

pub const DEFAULT_FILE: &str = "pairs.jsonl";

pub fn export(runs: &[PathBuf], out: &Path, margin: Margin, console: Console) -> Result<Exit> {
    let written = pairs::write(runs, out, margin)?;
    let files: Vec<String> = written.files.iter().map(|path| path.display().to_string()).collect();
    if console.wants_json() {
        let mut document = json!(written);
        document["report"] = json!(files[0]);
        document["files"] = json!(files);
        console.show_json(&document);
    } else {
        console.show(&PairsLine::Made { pairs: written.pairs, answers: written.answers });
        for what in written.left_out.notices() {
            console.show(&PairsLine::LeftOut { what });
        }
        console.show(&PairsLine::Files { for_trl: files[0].clone(), for_llama_factory: Listed::all(&files[1..]) });
    }
    console.warn_of_all(&written.warnings);
    Ok(Exit::Done)
}

kinds! {
    enum PairsLine {
        Made { pairs: usize, answers: usize } => {
            en: "Preference pairs: {pairs}. Answers in the runs: {answers}.",
            zh: "共生成 {pairs} 对偏好数据；评测中共有 {answers} 个回答。",
        }
        LeftOut { what: Notice } => {
            en: "  Left out: {what}",
            zh: "  未收入：{what}",
        }
        Files { for_trl: String, for_llama_factory: Listed } => {
            en: "For TRL: {for_trl}\nFor LLaMA-Factory: {for_llama_factory}",
            zh: "供 TRL 使用：{for_trl}\n供 LLaMA-Factory 使用：{for_llama_factory}",
        }
    }
}

kinds! {
    pub enum PairsRefusal {
        WithGates => {
            en: "preference pairs are not held to gates or to a baseline; check those with `clinjudge compare`",
            zh: "导出偏好数据时不检查门槛，也不与基线比较；请用 `clinjudge compare` 检查",
        }
        WithoutTranscripts => {
            en: "preference pairs are the texts of cases and answers, so there are none without transcripts; leave \
                 out --no-transcripts, and make the run with --mask-identifiers if they must hold no identifiers",
            zh: "偏好数据就是病例和回答的文本，不能与 --no-transcripts 同用；请去掉该选项。\
                 如需去除身份信息，请在评测时使用 --mask-identifiers",
        }
    }
}
