//! Settles which model reads the exam replies that the rules cannot, and with which prompt.

use crate::domain::manifest::Extraction;
use crate::domain::notice::{Context, Result, Verbatim};
use crate::grading::extraction::check_prompt;
use crate::run::request::Request;
use crate::settings::assets::Assets;

const PROMPT: &str = "extractor/choice.txt";

pub fn extraction(request: &Request, assets: &Assets) -> Result<Option<Extraction>> {
    let Some(extractor) = request.judging.extractor.clone() else { return Ok(None) };
    let prompt = assets.prompt(PROMPT)?;
    check_prompt(&prompt).context(Verbatim(format!("prompts/{PROMPT}")))?;
    Ok(Some(Extraction { extractor, prompt }))
}
