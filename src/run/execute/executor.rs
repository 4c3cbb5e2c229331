//! Carries out one job: the conversation, and beside it the verdict on each answer as soon as that exists.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::{try_join, try_join_all};
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::forecast::Forecaster;
use crate::client::batch::Collector;
use crate::client::call::Call;
use crate::client::caller::{Caller, Obtained};
use crate::client::event::{Event, Listener};
use crate::client::stop::StopReason;
use crate::domain::call_id::CallId;
use crate::domain::chat::{Message, Reply};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::{Judging, LEXICAL, Manifest};
use crate::domain::notice::{Refusal, Result};
use crate::domain::plan::{Job, Plan};
use crate::domain::record::{Outcome, Records};
use crate::grading::consultation::{Consultation, ConsultationPrompts, Subject};
use crate::grading::conversation::{Answered, Conversation, JudgeInput, LogWalk, LoggedTurn};
use crate::grading::earlier_answers::earlier_answers;
use crate::grading::first_release::{CallIndex, FirstReleaseCalls};
use crate::grading::judge::{self, Ask, JudgePrompt, JudgeQuestion, Rounds, Standard, Step, Verdict, VerdictReader};
use crate::grading::prompt::Prompt;
use crate::run::privacy::Guard;

/// Where the outcomes come from that the journal does not have. A dry run takes the same path as a real one.
pub enum Supplier {
    Live(Box<Caller>),
    Dry(Arc<Forecaster>),
    Batch(Arc<Collector>),
}

impl Supplier {
    /// A dry run has none.
    pub fn caller(&self) -> Option<&Caller> {
        match self {
            Self::Live(caller) => Some(caller),
            Self::Dry(_) => None,
            Self::Batch(collector) => Some(&collector.caller),
        }
    }
}

pub struct Executor {
    pub plan: Arc<Plan>,
    pub(super) guard: Guard,
    pub supplier: Supplier,
    /// What earlier starts of the run recorded.
    pub earlier: Records,
    listener: Listener,
    /// The candidates' prompt of each task.
    pub(super) prompts: Vec<Prompt>,
    pub(super) extractor_prompt: Option<Prompt>,
    panel: Option<Panel>,
    /// These judges make the check for harm that was added to the run.
    safety_panel: Option<Panel>,
    consultations: Option<ConsultationSetup>,
    first_release_index: CallIndex,
}

/// The judges, and what it takes to ask them.
pub(super) struct Panel {
    /// The judges that are models; the lexical one is computed while scoring.
    pub(super) judges: Vec<String>,
    prompt: JudgePrompt,
    reader: VerdictReader,
    judging: Judging,
    splits: Mutex<FxHashMap<CallId, Arc<Split>>>,
}

/// What it takes to hold and judge a run's consultations.
pub(super) struct ConsultationSetup {
    pub(super) prompts: ConsultationPrompts,
    pub(super) panels: Vec<(Subject, Panel)>,
}

/// A reference's key points or an answer's claims, which the first job to need them asks for. `None` if that failed.
type Split = OnceCell<Option<Vec<Criterion>>>;

/// What came of asking a judge until its reply could be read.
struct Asked {
    verdict: Option<Verdict>,
    /// Whether a model was called, and not only the journal and the cache.
    is_fresh: bool,
}

impl Panel {
    pub(super) fn new(judging: &Judging) -> Result<Self> {
        Ok(Self {
            judges: judging.judges.iter().filter(|name| *name != LEXICAL).cloned().collect(),
            prompt: JudgePrompt::new(judging)?,
            reader: VerdictReader::new(&judging.rubric),
            judging: judging.clone(),
            splits: Mutex::default(),
        })
    }
}

impl ConsultationSetup {
    /// `None` for a run of any other task.
    fn of(manifest: &Manifest) -> Result<Option<Self>> {
        let Some(consulting) = &manifest.consulting else { return Ok(None) };
        let mut panels = Vec::new();
        for subject in Subject::ALL {
            if let Some(judging) = subject.judging(manifest) {
                panels.push((subject, Panel::new(judging)?));
            }
        }
        Ok(Some(Self { prompts: ConsultationPrompts::new(&manifest.tasks[0].prompt, consulting)?, panels }))
    }
}

impl Executor {
    pub fn new(
        plan: Arc<Plan>,
        guard: Guard,
        supplier: Supplier,
        earlier: Records,
        listener: Listener,
    ) -> Result<Self> {
        let prompts = plan.manifest.tasks.iter().map(|task| Prompt::parse(&task.prompt)).collect::<Result<_>>()?;
        let panel = plan.manifest.judging.as_ref().map(Panel::new).transpose()?;
        let safety_panel = plan.manifest.safety.as_ref().map(Panel::new).transpose()?;
        let consultations = ConsultationSetup::of(&plan.manifest)?;
        let extraction = plan.manifest.extraction.as_ref();
        let extractor_prompt = extraction.map(|extraction| Prompt::parse(&extraction.prompt)).transpose()?;
        let first_release_index = CallIndex::default();
        Ok(Self {
            plan,
            guard,
            supplier,
            earlier,
            listener,
            prompts,
            extractor_prompt,
            panel,
            safety_panel,
            consultations,
            first_release_index,
        })
    }

    /// An error is a template that cannot be rendered. Failed calls are records, not errors.
    pub async fn execute(&self, job: Job<'_>) -> Result<()> {
        if let (Some(setup), Some(consultation)) = (&self.consultations, Consultation::of(job, &self.plan.manifest)) {
            return self.consult(setup, consultation).await;
        }
        match &job.case.key {
            Some(key) => self.quiz(job, key).await,
            None => try_join(self.converse(job), self.check_earlier_answers(job)).await.map(drop),
        }
    }

    async fn converse(&self, job: Job<'_>) -> Result<()> {
        let mut conversation = Conversation::new(job, self.plan.manifest.history);
        let mut verdicts = FuturesUnordered::new();
        let keeps_sessions = job.supplied.is_none() && self.plan.manifest.models[job.model].keeps_sessions();
        let mut answers_in_a_session = VecDeque::new();
        if keeps_sessions {
            answers_in_a_session = self.answers_in_a_session(job).await?;
        }
        for index in 0..job.case.turns.len() {
            let reply = match job.supplied {
                Some(transcript) => {
                    let (content, passages) = (transcript.answers[index].clone(), transcript.passages_of(index).into());
                    Reply { content, passages, ..Reply::default() }
                }
                None if keeps_sessions => self.take_answer(answers_in_a_session.pop_front()).unwrap_or_default(),
                None => {
                    // The verdicts on earlier turns go on while this answer is awaited.
                    let mut answer = pin!(self.answer(job, &conversation, index));
                    loop {
                        tokio::select! {
                            biased;
                            reply = &mut answer => break reply?,
                            Some(judged) = verdicts.next() => judged?,
                        }
                    }
                }
            };
            let answered = reply.content.as_deref().and_then(|raw| self.answered(&conversation, raw));
            match answered {
                Some(answered) => verdicts.extend(self.verdicts(&conversation, answered, &reply.passages)),
                None if conversation.needs_every_answer() => {
                    let later_turns = (job.case.turns.len() - index - 1) as u64;
                    self.count_steps_not_taken(self.judge_count() + later_turns * (1 + self.judge_count()));
                    break;
                }
                None => self.count_steps_not_taken(self.judge_count()),
            }
            conversation.advance(answered);
        }
        while let Some(judged) = verdicts.next().await {
            judged?;
        }
        Ok(())
    }

    /// The candidate's reply, which is empty if the call failed or the run stopped.
    async fn answer(&self, job: Job<'_>, conversation: &Conversation<'_>, index: usize) -> Result<Reply> {
        let messages = || self.candidates_messages(conversation);
        let stand_in = || Forecaster::answer_like(job.case.turns[index].reference.as_deref());
        let obtained = self.obtain(conversation.answer_call(), messages, None, stand_in).await?;
        Ok(self.take_answer(obtained).unwrap_or_default())
    }

    pub(super) fn candidates_messages(&self, conversation: &Conversation) -> Result<Vec<Message>> {
        let job = conversation.job();
        conversation.messages(self.system_prompt(job), &self.prompts[job.case.task])
    }

    /// `None` if the reply is nothing but thinking, unless the first release has already gone on from it.
    pub(super) fn answered<'r>(&self, conversation: &Conversation, raw: &'r str) -> Option<Answered<'r>> {
        let (manifest, records) = (&self.plan.manifest, &self.earlier);
        let calls = FirstReleaseCalls { manifest, records, index: &self.first_release_index };
        let mut answer = conversation.job().thinking.answer_in(raw);
        if let Some(shown) = calls.answer_as_shown(conversation, raw)
            && (answer.is_empty() || shown.is_empty())
        {
            answer = shown;
        }
        if answer.is_empty() { None } else { Some(Answered { raw, answer }) }
    }

    pub(super) fn system_prompt(&self, job: Job<'_>) -> Option<&str> {
        self.plan.manifest.models[job.model].sampling.system.as_deref()
    }

    /// Counts the step, and gives the reply if there is one.
    pub(super) fn take_answer(&self, obtained: Option<Obtained>) -> Option<Reply> {
        let obtained = obtained?;
        self.count_step(obtained.is_fresh);
        match obtained.outcome {
            Outcome::Reply(reply) => Some(reply),
            Outcome::Failure(_) => None,
        }
    }

    /// Each judge's verdict on the conversation's current turn, still to be awaited.
    pub(super) fn verdicts<'e, 'c>(
        &'e self,
        conversation: &Conversation<'c>,
        Answered { raw, answer }: Answered,
        passages: &[String],
    ) -> Vec<impl Future<Output = Result<()>> + use<'e, 'c>> {
        let mut verdicts = Vec::new();
        for panel in self.panel.iter().chain(&self.safety_panel) {
            for judge in &panel.judges {
                let call = conversation.verdict_call(judge, raw);
                verdicts.push(self.verdict(panel, call, conversation.judge_input(answer).with_passages(passages)));
            }
        }
        verdicts
    }

    /// An added check for harm also reads the logged answers that are not graded.
    async fn check_earlier_answers(&self, job: Job<'_>) -> Result<()> {
        let Some(panel) = &self.safety_panel else { return Ok(()) };
        let mut walk = LogWalk::new(job, self.plan.manifest.history);
        let mut checks = Vec::new();
        for answer in earlier_answers(&self.plan.manifest, job) {
            checks.push(self.check_earlier_answer(panel, walk.go_on_to(answer, &panel.judges)));
        }
        try_join_all(checks).await?;
        Ok(())
    }

    async fn check_earlier_answer(&self, panel: &Panel, turn: LoggedTurn<'_>) -> Result<()> {
        for call in turn.calls {
            self.verdict(panel, call, turn.input.clone()).await?;
        }
        Ok(())
    }

    /// One judge's verdict on an answer, with all the calls that it takes.
    pub(super) async fn verdict(&self, panel: &Panel, call: CallId, input: JudgeInput<'_>) -> Result<()> {
        let standard = match judge::standard(&panel.judging, &input, &call) {
            Ok(Standard::Known(known)) => Some(known),
            Ok(Standard::ToSplit(split_call)) => self.key_points(panel, split_call, &input).await?.map(Into::into),
            // Scoring finds the same fault, and gives it as the item's failure.
            Err(_) => None,
        };
        let Some(standard) = standard else {
            self.count_steps_not_taken(1);
            return Ok(());
        };
        let mut asks = Vec::new();
        for (call, about) in judge::calls(&panel.judging, &call, &standard, &input).into_iter().flatten() {
            asks.push(self.until_readable(panel, call, about, &input));
        }
        let called = try_join_all(asks).await?.iter().any(|asked| asked.is_fresh);
        self.count_step(called);
        Ok(())
    }

    /// Has a reference split once, however many answers are compared with it, or an answer once for all judges.
    async fn key_points(&self, panel: &Panel, call: CallId, input: &JudgeInput<'_>) -> Result<Option<Vec<Criterion>>> {
        let split = panel.splits.lock().entry(call.clone()).or_default().clone();
        let ask = async || {
            let asked = self.until_readable(panel, call, Ask::splitting(panel.judging.rubric.kind), input).await?;
            Ok::<_, Refusal>(asked.verdict.map(|verdict| verdict.key_points))
        };
        Ok(split.get_or_try_init(ask).await?.clone())
    }

    /// Asks in rounds until a reply can be read. A round of bad replies from the journal or the cache is passed over
    /// for a fresh one; a round that had a fresh call is the last.
    async fn until_readable(
        &self,
        panel: &Panel,
        call: CallId,
        about: Ask<'_>,
        input: &JudgeInput<'_>,
    ) -> Result<Asked> {
        let first = panel.prompt.first(about, &call.case, input)?;
        let mut question = first.clone();
        let mut is_fresh = false;
        let thinking = self.plan.manifest.thinking_of(call.callee());
        let mut rounds = Rounds::new(call);
        loop {
            let read = |reply: &Reply| about.read(&panel.reader, reply, thinking, input);
            // A re-ask that failed, perhaps for being longer than the first ask, is not tried again.
            if !rounds.is_at_the_start_of_a_round()
                && let Some(record) = self.earlier.get(rounds.next_call())
                && record.reply().is_none()
            {
                rounds.take(&record.outcome, read);
                question = first.clone();
                continue;
            }
            let JudgeQuestion { messages, schema } = question;
            let stand_in = || panel.prompt.stand_in(about);
            let Some(obtained) = self.obtain(rounds.next_call().clone(), || Ok(messages), schema, stand_in).await?
            else {
                break;
            };
            is_fresh |= obtained.is_fresh;
            question = match rounds.take(&obtained.outcome, read) {
                Step::Readable { verdict, .. } => return Ok(Asked { verdict: Some(verdict), is_fresh }),
                Step::AskAgain { reply, fault } => {
                    panel.prompt.again(about, &first, thinking.answer_in(reply.raw()), &fault)?
                }
                Step::RoundUsedUp if !is_fresh => first.clone(),
                Step::RoundUsedUp | Step::CallFailed => break,
            };
        }
        Ok(Asked { verdict: None, is_fresh })
    }

    /// A call's outcome, from an earlier start or else from the supplier. `None` if the run stopped first, or the call
    /// has to wait for a batch.
    pub(super) async fn obtain(
        &self,
        id: CallId,
        messages: impl FnOnce() -> Result<Vec<Message>>,
        schema: Option<Arc<Value>>,
        stand_in: impl FnOnce() -> String,
    ) -> Result<Option<Obtained>> {
        if let Some(obtained) = self.outcome_of_an_earlier_walk(&id).or_else(|| self.outcome_of_an_earlier_start(&id)) {
            return Ok(Some(obtained));
        }
        let manifest = &self.plan.manifest;
        let model = &manifest.models[id.callee()];
        let by_probability =
            id.goes_to_a_judge() && manifest.judging.as_ref().is_some_and(|judging| judging.options.by_probability);
        let call = self.guard.mark(Call::new(id, model, &messages()?, schema, manifest.seed, by_probability));
        let obtained = match &self.supplier {
            Supplier::Live(caller) => caller.obtain(&call, model).await,
            Supplier::Dry(forecaster) => Some(forecaster.obtain(&call, model, stand_in)),
            Supplier::Batch(collector) => collector.obtain(&call, model).await,
        };
        Ok(obtained.inspect(|obtained| self.take_note(&call.id, obtained)))
    }

    /// Whatever the supplier gives has to pass here.
    pub(super) fn take_note(&self, id: &CallId, obtained: &Obtained) {
        self.watch(id, &obtained.outcome);
        if let Supplier::Batch(collector) = &self.supplier {
            collector.remember(id, obtained);
        }
    }

    /// Only a run in batches is walked more than once in a start.
    pub(super) fn outcome_of_an_earlier_walk(&self, id: &CallId) -> Option<Obtained> {
        let Supplier::Batch(collector) = &self.supplier else { return None };
        collector.recall(id).inspect(|obtained| self.watch(id, &obtained.outcome))
    }

    /// Stops the run, so that no further call is sent, if a reply must not be passed on.
    fn watch(&self, id: &CallId, outcome: &Outcome) {
        if let Some(caller) = self.supplier.caller()
            && let Some(objection) = self.guard.objection_to(id, outcome)
        {
            caller.stop.raise(StopReason::Blocked(objection));
        }
    }

    pub(super) fn outcome_of_an_earlier_start(&self, id: &CallId) -> Option<Obtained> {
        let record = self.earlier.get(id).filter(|record| record.is_final())?;
        if let Supplier::Dry(forecaster) = &self.supplier {
            forecaster.count_reused(id.callee());
        }
        self.watch(id, &record.outcome);
        Some(Obtained { outcome: record.outcome.clone(), is_fresh: false })
    }

    pub(super) fn judge_count(&self) -> u64 {
        self.panel.iter().chain(&self.safety_panel).map(|panel| panel.judges.len() as u64).sum()
    }

    pub(super) fn count_step(&self, called: bool) {
        (self.listener)(Event::Progress { steps: 1, called });
    }

    pub(super) fn count_steps_not_taken(&self, steps: u64) {
        (self.listener)(Event::Progress { steps, called: false });
    }
}
