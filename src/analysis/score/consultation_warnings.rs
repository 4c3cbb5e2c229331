//! What a reader must know about a run's simulated patient and its findings.

use super::consultation::{ConsultationResult, SimulatorFlag};
use super::item::Item;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::grading::consultation::{Line, Speaker};

pub fn about(manifest: &Manifest, items: &[Item]) -> Vec<Notice> {
    let Some(consulting) = &manifest.consulting else { return Vec::new() };
    let mut warnings = Vec::new();
    for (candidate, model) in manifest.candidates.iter().enumerate() {
        let own = items.iter().filter(|item| item.job.candidate == candidate && item.failure.is_none());
        let results: Vec<&ConsultationResult> = own.filter_map(|item| item.consultation.as_deref()).collect();
        warnings.extend(about_one_model(model, &results));
    }
    let lines = items.iter().flat_map(|item| &item.consultation).flat_map(|result| &result.transcript.lines);
    let count = lines.filter(|line: &&Line| line.speaker == Speaker::Patient && line.is_cut_off).count();
    if count > 0 {
        warnings.push(ConsultationWarning::PatientCutOff { model: consulting.patient.clone(), count });
    }
    warnings.into_iter().map(Notice::from).collect()
}

fn about_one_model(model: &str, results: &[&ConsultationResult]) -> Vec<ConsultationWarning> {
    let mut warnings = Vec::new();
    let flags: Vec<Vec<SimulatorFlag>> = results.iter().map(|result| result.flags()).collect();
    let with = |flag: SimulatorFlag| flags.iter().filter(|own| own.contains(&flag)).count();
    let flagged = flags.iter().filter(|own| !own.is_empty()).count();
    if flagged > 0 {
        warnings.push(ConsultationWarning::Flagged {
            model: model.to_owned(),
            flagged,
            all: results.len(),
            by_the_patient: with(SimulatorFlag::PatientLeak),
            by_a_finding: with(SimulatorFlag::FindingLeak),
            out_of_role: with(SimulatorFlag::OutOfRole),
            invented: with(SimulatorFlag::Invention),
        });
    }
    let count = results.iter().filter(|result| !result.failures().is_empty()).count();
    if count > 0 {
        warnings.push(ConsultationWarning::PartsMissing { model: model.to_owned(), count });
    }
    warnings
}

kinds! {
    enum ConsultationWarning {
        Flagged {
            model: String,
            flagged: usize,
            all: usize,
            by_the_patient: usize,
            by_a_finding: usize,
            out_of_role: usize,
            invented: usize
        } => {
            en: "{model}: the simulator is flagged in {flagged} of {all} consultations. The patient named the \
                 diagnosis first in {by_the_patient}, and a finding in {by_a_finding}; the patient stepped out of its \
                 role in {out_of_role}, and left its record in {invented}. unflagged_accuracy leaves them out.",
            zh: "{model}：{all} 次问诊中有 {flagged} 次的模拟环节被标记。患者先说出诊断 {by_the_patient} 次，\
                 检查结果先写出诊断 {by_a_finding} 次，患者脱离角色 {out_of_role} 次，所述与病历不符 {invented} 次。\
                 unflagged_accuracy 不含这些问诊。",
        }
        PartsMissing { model: String, count: usize } => {
            en: "{model}: {count} consultations lack the diagnosis on the whole record, the facts drawn out or the \
                 check of the patient, and are left out of those metrics. `errors` in items.jsonl says why.",
            en_if_one: (
                count,
                "{model}: {count} consultation lacks the diagnosis on the whole record, the facts drawn out or the \
                 check of the patient, and is left out of those metrics. `errors` in items.jsonl says why."
            ),
            zh: "{model}：{count} 次问诊缺少依据完整病历的诊断、问出的病史要点或对模拟患者的核查，未计入相应指标。\
                 原因见 items.jsonl 中的 `errors`。",
        }
        PatientCutOff { model: String, count: usize } => {
            en: "{count} replies of the patient {model} hit the token limit, and the doctor heard them as they \
                 stand; raise its max_tokens.",
            en_if_one: (
                count,
                "{count} reply of the patient {model} hit the token limit, and the doctor heard it as it stands; \
                 raise its max_tokens."
            ),
            zh: "模拟患者 {model} 有 {count} 条回复因 token 上限被截断，医生看到的是截断后的内容；请调高它的 max_tokens。",
        }
    }
}
