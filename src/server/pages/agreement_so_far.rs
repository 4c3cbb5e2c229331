//! The part of a study's page that takes scoring. The page refreshes itself, so this part is remembered.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::commands::study_agreement;
use crate::domain::notice::Refusal;
use crate::output::report;
use crate::rating::organise;
use crate::server::api::study_paths::{StudyPath, worded};
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::spool::cannot_hold;
use crate::server::state::{App, RunsRead, blocking, remembered, spooled_json};
use crate::store::folder::RunFolder;

#[derive(Serialize, Deserialize)]
pub struct AgreementSoFar {
    pub by_protocol: Vec<ShownAgreement>,
    pub cautions: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ShownAgreement {
    pub run_ids: Vec<String>,
    pub rows: Vec<Value>,
    pub warnings: Vec<String>,
}

pub async fn of(app: &App, path: StudyPath, audience: Audience) -> Result<AgreementSoFar, ApiError> {
    let question = format!("agreement {path:?} {:?}", audience.language());
    let runs = RunsRead::only(&path.id);
    let json =
        remembered(app, runs, &question, move |app| spooled_json(app, &work_out(app, &path, &audience)?)).await?;
    blocking(app, move |_| {
        let bytes = json.read_all().map_err(cannot_hold)?;
        Ok(serde_json::from_slice(&bytes).map_err(Refusal::from_defect)?)
    })
    .await
}

fn work_out(app: &App, path: &StudyPath, audience: &Audience) -> Result<AgreementSoFar, ApiError> {
    let (wording, strings) = (audience.page_wording(), app.pages.strings(audience));
    let folder = path.folder(app)?;
    let study = folder.study()?;
    let mut so_far = study_agreement::of(&folder.run, &study)?;
    if study.is_a_review() {
        so_far.by_protocol.clear();
    }
    so_far.damage.extend(organise::cautions(&study));

    let mut by_protocol = Vec::new();
    for agreement in &so_far.by_protocol {
        by_protocol.push(ShownAgreement {
            run_ids: agreement.runs.iter().map(RunFolder::name).collect(),
            rows: report::agreement_in_brief(&agreement.saved, &study.rubric, strings),
            warnings: worded(&agreement.saved.agreement.warnings, wording),
        });
    }
    Ok(AgreementSoFar { by_protocol, cautions: worded(&so_far.damage, wording) })
}
