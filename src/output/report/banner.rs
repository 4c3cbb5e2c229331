//! A sentence that stands above all the figures.

use serde::Serialize;

#[derive(Serialize)]
pub struct Banner {
    pub text: String,
    #[serde(rename = "class")]
    kind: BannerKind,
}

/// Each is written as its classes of the style sheet.
#[derive(Clone, Copy, Serialize)]
pub enum BannerKind {
    #[serde(rename = "banner gate")]
    FailedGate,
    #[serde(rename = "banner gate untested")]
    UntestedGate,
    #[serde(rename = "banner")]
    Caution,
    /// It speaks of later sections, and so is left off a sheet that is printed without them.
    #[serde(rename = "banner of-details")]
    OfTheDetails,
}

impl BannerKind {
    pub fn saying(self, text: String) -> Banner {
        Banner { text, kind: self }
    }
}
