//! Reads a judge profile.

use serde::Deserialize;

use super::format::file::InputFile;
use super::format::toml_file::parse_toml;
use crate::domain::notice::{Common, Context, Result, ensure, kinds};
use crate::domain::profile::{FORMAT, JudgeProfile};

/// This is read first, since a newer profile may have keys that are unknown here.
#[derive(Deserialize)]
struct Heading {
    format: Option<u64>,
    judges: Option<toml::Value>,
}

pub fn read(file: &InputFile) -> Result<JudgeProfile> {
    let text = file.text()?;
    let Heading { format, judges } = parse_toml(&file.name, &text)?;
    if let Some(format) = format {
        ensure!(format <= u64::from(FORMAT), Common::FileOfNewerFormat { file: file.name.clone(), format });
    }
    ensure!(judges.is_some(), ProfileFileRefusal::NotAProfile { file: file.name.clone() });
    let profile: JudgeProfile = parse_toml(&file.name, &text)?;
    profile.checked().with_context(|| file.as_context())
}

kinds! {
    enum ProfileFileRefusal {
        NotAProfile { file: String } => {
            en: "{file} is no judge profile, since it has no `judges`; give the judge.toml that `clinjudge tune` wrote",
            zh: "{file} 不是评审方案，其中没有 `judges`；请使用 `clinjudge tune` 生成的 judge.toml",
        }
    }
}
