//! The values of `--lang`.

use clap::ValueEnum;

use crate::domain::notice::Language;

#[derive(Clone, Copy, ValueEnum)]
pub enum LanguageFlag {
    En,
    Zh,
}

impl From<LanguageFlag> for Language {
    fn from(flag: LanguageFlag) -> Self {
        match flag {
            LanguageFlag::En => Self::English,
            LanguageFlag::Zh => Self::Chinese,
        }
    }
}
