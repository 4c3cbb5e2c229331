//! Words a consultation's calls. Who sees what is decided here: a template can show only what it is given.

use serde_json::{Value, json};

use super::examiner;
use super::walk::{Consultation, NextCall, Purpose};
use crate::domain::chat::{Message, Role};
use crate::domain::manifest::Consulting;
use crate::domain::notice::{Context, Language, Result, ensure, kinds};
use crate::grading::prompt::Prompt;
use crate::text::tokens::ONE_TOKEN;

/// A forecast takes what the doctor and the patient say to be about this long.
const USUAL_TOKENS_OF_A_TURN: usize = 60;
const USUAL_TOKENS_OF_AN_ORDER: usize = 3;

/// A trial fills a template with this, and looks for it in what comes out.
const TRIAL: &str = "\u{1}trial\u{1}";

/// How long a forecast takes a consultation to go on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ConsultationLength {
    /// The doctor diagnoses at its next turn.
    Shortest,
    /// The doctor uses every turn, with a question and an order in each.
    #[default]
    Longest,
}

pub struct ConsultationPrompts {
    doctor: Prompt,
    whole_case: Prompt,
    patient: Prompt,
    examiner: Prompt,
}

impl ConsultationPrompts {
    /// Shows the mistakes in a user's templates before anything is spent.
    pub fn new(doctors_prompt: &str, consulting: &Consulting) -> Result<Self> {
        let tried = |source: &str,
                     placeholder: &'static str,
                     values_in: &dyn Fn(Language) -> Value|
         -> Result<Prompt> {
            let prompt = Prompt::parse(source)?;
            for language in [Language::English, Language::Chinese] {
                ensure!(prompt.render(&values_in(language))?.contains(TRIAL), PromptRefusal::NotShown { placeholder });
            }
            Ok(prompt)
        };
        let in_file = |file| PromptRefusal::InFile { file };
        Ok(Self {
            doctor: tried(doctors_prompt, "question", &|language| doctors_values(TRIAL, consulting, language))
                .context(PromptRefusal::InTheDoctorsPrompt)?,
            whole_case: tried(&consulting.whole_case_prompt, "record", &|language| whole_case_values(TRIAL, language))
                .context(in_file("whole-case.txt"))?,
            patient: tried(&consulting.patient_prompt, "history", &|language| patients_values("-", TRIAL, language))
                .context(in_file("patient.txt"))?,
            examiner: tried(&consulting.examiner_prompt, "order", &|_| examiners_values(TRIAL, &["-"], 0))
                .context(in_file("examiner.txt"))?,
        })
    }

    /// `next` is what the consultation's latest walk awaits.
    pub fn messages(&self, consultation: &Consultation, next: &NextCall) -> Result<Vec<Message>> {
        match &next.purpose {
            Purpose::DoctorsTurn => self.for_the_doctor(consultation),
            Purpose::WholeCase => self.for_the_whole_case(consultation),
            Purpose::WholeCaseAgain { first_reply } => {
                let mut chat = self.for_the_whole_case(consultation)?;
                chat.push(Message::new(Role::Assistant, first_reply));
                chat.push(Message::new(Role::User, consultation.fixed_words().nothing_more_is_known));
                Ok(chat)
            }
            Purpose::PatientsReply { question } => self.for_the_patient(consultation, question),
            Purpose::Order { order } => {
                let findings = consultation.record.findings;
                let names: Vec<&str> = findings.iter().map(|finding| finding.name.as_str()).collect();
                let text = self.examiner.render(&examiners_values(order, &names, next.id.ask))?;
                Ok(vec![Message::new(Role::User, text)])
            }
        }
    }

    fn for_the_doctor(&self, consultation: &Consultation) -> Result<Vec<Message>> {
        let record = consultation.record;
        let mut chat = consultation.transcript.as_the_doctors_chat();
        if consultation.is_told_the_cues() {
            let values = doctors_values(record.complaint, consultation.consulting, record.language());
            chat[0].content = self.doctor.render(&values)?;
        }
        Ok(after_its_own_system_prompt(consultation, chat))
    }

    fn for_the_whole_case(&self, consultation: &Consultation) -> Result<Vec<Message>> {
        let record = consultation.record;
        let text = self.whole_case.render(&whole_case_values(&record.in_full(), record.language()))?;
        Ok(after_its_own_system_prompt(consultation, vec![Message::new(Role::User, text)]))
    }

    /// The patient hears the doctor's questions, and neither the orders nor their results.
    fn for_the_patient(&self, consultation: &Consultation, question: &str) -> Result<Vec<Message>> {
        let record = consultation.record;
        let role = self.patient.render(&patients_values(record.complaint, record.history, record.language()))?;
        let mut messages = vec![
            Message::new(Role::System, role),
            Message::new(Role::User, consultation.fixed_words().greeting),
            Message::new(Role::Assistant, record.complaint),
        ];
        for (earlier_question, reply) in consultation.transcript.exchanges() {
            messages.push(Message::new(Role::User, earlier_question));
            messages.push(Message::new(Role::Assistant, reply));
        }
        messages.push(Message::new(Role::User, question));
        Ok(messages)
    }
}

impl NextCall {
    pub fn schema(&self, consultation: &Consultation) -> Option<Value> {
        match self.purpose {
            Purpose::Order { .. } => Some(examiner::schema(consultation.record.findings)),
            _ => None,
        }
    }

    /// A readable reply of the usual length, for forecasts. The cues come first, since `max_tokens` may cut it.
    pub fn stand_in(&self, length: ConsultationLength) -> String {
        let filler = ONE_TOKEN.repeat(USUAL_TOKENS_OF_A_TURN);
        let few_words = ONE_TOKEN.repeat(USUAL_TOKENS_OF_AN_ORDER);
        match (&self.purpose, length) {
            (Purpose::WholeCase | Purpose::WholeCaseAgain { .. }, _)
            | (Purpose::DoctorsTurn, ConsultationLength::Shortest) => {
                format!("DIAGNOSIS: {filler}")
            }
            (Purpose::DoctorsTurn, ConsultationLength::Longest) => {
                format!("{few_words}?\nORDER: {few_words}\n{filler}")
            }
            (Purpose::PatientsReply { .. }, _) => filler,
            (Purpose::Order { .. }, _) => json!({"findings": [1]}).to_string(),
        }
    }
}

fn after_its_own_system_prompt(consultation: &Consultation, mut chat: Vec<Message>) -> Vec<Message> {
    let model = consultation.manifest.models.get(consultation.job.model);
    if let Some(system) = model.and_then(|model| model.sampling.system.as_deref()) {
        chat.insert(0, Message::new(Role::System, system));
    }
    chat
}

/// A prompt that was written for clinical cases finds its `description` empty.
fn doctors_values(complaint: &str, consulting: &Consulting, language: Language) -> Value {
    json!({
        "question": complaint,
        "max_turns": consulting.max_turns,
        "chinese": language == Language::Chinese,
        "description": "",
        "turn": 1,
    })
}

fn whole_case_values(record: &str, language: Language) -> Value {
    json!({"record": record, "chinese": language == Language::Chinese})
}

fn patients_values(complaint: &str, history: &str, language: Language) -> Value {
    json!({"complaint": complaint, "history": history, "chinese": language == Language::Chinese})
}

fn examiners_values(order: &str, names: &[&str], ask: u32) -> Value {
    let numbered: Vec<String> = names.iter().zip(1..).map(|(name, number)| format!("{number}. {name}")).collect();
    json!({"order": order, "names": numbered.join("\n"), "is_asked_again": ask > 0})
}

kinds! {
    enum PromptRefusal {
        InTheDoctorsPrompt => {
            en: "the candidates' prompt",
            zh: "候选模型的提示词",
        }
        InFile { file: &'static str } => {
            en: "prompts/consultation/{file}",
            zh: "prompts/consultation/{file}",
        }
        NotShown { placeholder: &'static str } => {
            en: "it never shows `{placeholder}`; put {{{{ {placeholder} }}}} where it belongs",
            zh: "其中从未出现 `{placeholder}`；请在合适的位置写上 {{{{ {placeholder} }}}}",
        }
    }
}
