//! What a reader must know about a run's simulated patient, its findings and the conduct of its doctors.

use super::consultation::{ConsultationResult, SimulatorFlag};
use super::item::Item;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::Reason;
use crate::grading::consultation::{
    Ending, Line, Speaker, addresses_a_doctor, asks_something, had_no_usable_reply, may_be_an_unread_cue,
};

pub fn about(manifest: &Manifest, items: &[Item]) -> Vec<Notice> {
    let Some(consulting) = &manifest.consulting else { return Vec::new() };
    let mut warnings = Vec::new();
    for (candidate, model) in manifest.candidates.iter().enumerate() {
        let own = items.iter().filter(|item| item.job.candidate == candidate && item.failure.is_none());
        let results: Vec<&ConsultationResult> = own.filter_map(|item| item.consultation.as_deref()).collect();
        warnings.extend(about_one_model(model, &results));
        warnings.extend(about_its_conduct(model, &results));
    }
    let unusable = items.iter().flat_map(|item| &item.failure).filter(|failure| had_no_usable_reply(failure));
    let unusable_of = |reason| unusable.clone().filter(|failure| failure.reason == reason).count();
    let count = unusable_of(Reason::PatientFailed);
    if count > 0 {
        warnings.push(ConsultationWarning::PatientUnusable { model: consulting.patient.clone(), count });
    }
    let count = unusable_of(Reason::ExaminerFailed);
    if count > 0 {
        warnings.push(ConsultationWarning::ExaminerUnusable { model: consulting.examiner.clone(), count });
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

fn about_its_conduct(model: &str, results: &[&ConsultationResult]) -> Vec<ConsultationWarning> {
    let mut capped = 0;
    let mut unread = 0;
    let mut ran_on = 0;
    let mut as_the_patient = 0;
    let mut only_asked = 0;
    for result in results {
        let Some(grades) = &result.grades else { continue };
        if result.is_told_the_cues {
            let lines = &result.transcript.lines;
            capped += usize::from(grades.ending == Ending::MaxTurns);
            unread += result.transcript.exchanges().filter(|(message, _)| may_be_an_unread_cue(message)).count();
            as_the_patient +=
                usize::from(result.transcript.exchanges().any(|(message, _)| addresses_a_doctor(message)));
            ran_on += lines.iter().filter(|line| line.speaker == Speaker::Doctor && line.ran_on).count();
        } else if grades.whole_case.as_ref().is_ok_and(|whole| !whole.is_right() && asks_something(&whole.stated)) {
            only_asked += 1;
        }
    }
    let model = || model.to_owned();
    let all = [
        (capped, ConsultationWarning::Capped { model: model(), count: capped, all: results.len() }),
        (unread, ConsultationWarning::UnreadCues { model: model(), count: unread }),
        (ran_on, ConsultationWarning::DoctorRanOn { model: model(), count: ran_on }),
        (as_the_patient, ConsultationWarning::DoctorAsThePatient { model: model(), count: as_the_patient }),
        (only_asked, ConsultationWarning::AskedOnTheWholeRecord { model: model(), count: only_asked }),
    ];
    all.into_iter().filter(|(count, _)| *count > 0).map(|(_, warning)| warning).collect()
}

kinds! {
    enum ConsultationWarning {
        Capped { model: String, count: usize, all: usize } => {
            en: "{model} used up its turns in {count} of {all} consultations, and had to be asked for a diagnosis.",
            zh: "{model} 在 {all} 次问诊中有 {count} 次用完了发言轮数，经要求才给出诊断。",
        }
        UnreadCues { model: String, count: usize } => {
            en: "{model}: {count} of its messages spoke of a test or a diagnosis without ORDER: or DIAGNOSIS:, and \
                 went to the patient as questions. Its orders may be too few and its questions too many; read the \
                 transcripts.",
            zh: "{model} 有 {count} 条发言提到检查或诊断，却没有以“检查：”或“诊断：”开头，已当作提问交给患者。\
                 它的检查项数可能偏少，提问次数可能偏多；请查看问诊记录。",
        }
        DoctorRanOn { model: String, count: usize } => {
            en: "{model} wrote the patient's reply or a result itself in {count} of its messages. Each was cut there, \
                 and the consultation went on.",
            zh: "{model} 有 {count} 条发言自行编写了患者的回答或检查结果。这些发言已从该处截去，问诊照常继续。",
        }
        DoctorAsThePatient { model: String, count: usize } => {
            en: "{model} addressed the patient as a doctor in {count} of its consultations, so it may have mistaken \
                 its role; read the transcripts.",
            zh: "{model} 在 {count} 次问诊中把患者称作“医生”，可能弄错了自己的角色；请查看问诊记录。",
        }
        AskedOnTheWholeRecord { model: String, count: usize } => {
            en: "{model} asked questions when it was handed the whole record, and gave no right diagnosis, in {count} \
                 of its cases. Its gap may be too small, since it may not be built to take a record.",
            zh: "{model} 有 {count} 个病例在拿到完整病历后仍在提问，且没有给出正确的诊断。它可能不适合直接读病历，\
                 因此问诊落差可能偏小。",
        }
        PatientUnusable { model: String, count: usize } => {
            settings: [Patient],
            en: "The patient {model} kept replying with nothing, or as the doctor, which left {count} of the \
                 consultations unscored. Raise its max_tokens if it thinks first, or name another {Patient}.",
            zh: "模拟患者 {model} 的回复一再为空，或只替医生说话，{count} 次问诊因此未评分。\
                 如果它会先思考，请调高它的 max_tokens；或另选 {Patient}。",
        }
        ExaminerUnusable { model: String, count: usize } => {
            settings: [Examiner],
            en: "The examiner {model} kept replying with something other than names from the record, which left \
                 {count} of the consultations unscored. Raise its max_tokens, or name another {Examiner}.",
            zh: "检查员 {model} 一再没有按病历中的名称作答，{count} 次问诊因此未评分。请调高它的 max_tokens，\
                 或另选 {Examiner}。",
        }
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
                 “去掉被标记问诊后的正确率”不含这些问诊。",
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
