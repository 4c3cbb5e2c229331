//! Carries out one job: the conversation, and beside it the verdict on each answer as soon as that exists.

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use rustc_hash::FxHashMap;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::forecast::Forecaster;
use crate::client::call::Call;
use crate::client::caller::{Caller, Obtained};
use crate::client::event::{Event, Listener};
use crate::domain::call_id::CallId;
use crate::domain::chat::{Message, Reply, without_thinking};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::{Judging, LEXICAL};
use crate::domain::notice::{Refusal, Result};
use crate::domain::plan::{Job, Plan};
use crate::domain::record::{Outcome, Records};
use crate::grading::conversation::{Conversation, JudgeInput};
use crate::grading::judge::{self, Rounds, Step, Ask, JudgePrompt, Standard, Verdict, VerdictReader};
use crate::grading::prompt::Prompt;
use crate::grading::quiz;

/// Where the outcomes come from that the journal does not have. A dry run takes the same path as a real one.
pub enum Supplier {
    Live(Caller),
    Dry(Forecaster),
}

pub struct Executor {
    pub plan: Plan,
    pub supplier: Supplier,
    /// What earlier starts of the run recorded.
    pub earlier: Records,
    listener: Listener,
    prompts: Vec<Prompt>,
    panel: Option<Panel>,
}

struct Panel {
    /// The judges that are models; the lexical one is computed while scoring.
    judges: Vec<String>,
    brief: JudgePrompt,
    reader: VerdictReader,
    judging: Judging,
    splits: Mutex<FxHashMap<CallId, Arc<Split>>>,
}

/// A reference's key points, which the first job to need them asks for. `None` if that failed.
type Split = OnceCell<Option<Vec<Criterion>>>;

impl Executor {
    pub fn new(plan: Plan, supplier: Supplier, earlier: Records, listener: Listener) -> Result<Self> {
        let prompts = plan.manifest.tasks.iter().map(|task| Prompt::parse(&task.prompt)).collect::<Result<_>>()?;
        let panel = plan.manifest.judging.as_ref().map(|judging| -> Result<Panel> {
            let judges = judging.judges.iter().filter(|name| *name != LEXICAL).cloned().collect();
            Ok(Panel {
                judges,
                brief: JudgePrompt::new(judging)?,
                reader: VerdictReader::new(&judging.rubric),
                judging: judging.clone(),
                splits: Mutex::default(),
            })
        });
        Ok(Self { panel: panel.transpose()?, plan, supplier, earlier, listener, prompts })
    }

    pub fn steps(&self) -> u64 {
        self.plan
            .jobs()
            .map(|job| {
                job.case.turns.len() as u64
                    * (u64::from(job.supplied.is_none()) * u64::from(self.plan.manifest.asking.calls_per_case())
                        + self.judges())
            })
            .sum()
    }

    /// An error is a template that cannot be rendered. Failed calls are records, not errors.
    pub async fn execute(&self, job: Job<'_>) -> Result<()> {
        if job.case.key.is_some() {
            return self.quiz(job).await;
        }
        let mut conversation = Conversation::new(job, self.plan.manifest.history);
        let mut verdicts = FuturesUnordered::new();
        for index in 0..job.case.turns.len() {
            let raw = match job.supplied {
                Some(transcript) => transcript.answers[index].clone(),
                None => {
                    let mut answer = std::pin::pin!(self.answer(job, &conversation, index));
                    loop {
                        tokio::select! {
                            biased;
                            raw = &mut answer => break raw?,
                            Some(judged) = verdicts.next() => judged?,
                        }
                    }
                }
            };
            let answered =
                raw.as_deref().map(|raw| (raw, without_thinking(raw))).filter(|(_, answer)| !answer.is_empty());
            match answered {
                Some((raw, answer)) => verdicts.extend(self.panel.iter().flat_map(|panel| {
                    let (conversation, judges) = (&conversation, panel.judges.iter());
                    judges.map(move |judge| {
                        self.verdict(panel, conversation.verdict_call(judge, raw), conversation.judge_input(answer))
                    })
                })),
                None if conversation.needs_every_answer() => {
                    let later_turns = (job.case.turns.len() - index - 1) as u64;
                    self.progress(self.judges() + later_turns * (1 + self.judges()), false);
                    break;
                }
                None => self.progress(self.judges(), false),
            }
            conversation.advance(answered);
        }
        while let Some(judged) = verdicts.next().await {
            judged?;
        }
        Ok(())
    }

    /// Every vote under every order of the options, and a verdict on the first reply's explanation.
    async fn quiz(&self, job: Job<'_>) -> Result<()> {
        let asking = self.plan.manifest.asking;
        let ask = async |number: u32| {
            let (order, vote) = (number / asking.votes, number % asking.votes);
            let system = self.plan.manifest.models[job.model].sampling.system.as_deref();
            let messages = || quiz::messages(&self.plan, job, system, &self.prompts[job.case.task], order);
            let gold = job.case.key.as_ref().and_then(|key| key.gold.as_deref());
            let stand_in = || {
                if asking.cot || asking.explain {
                    Forecaster::answer_like(None)
                } else {
                    Forecaster::short_answer_like(gold)
                }
            };
            Ok::<_, Refusal>(
                self.content_of(self.obtain(quiz::call(job, order, vote), messages, None, stand_in).await?),
            )
        };
        let raw = match job.supplied {
            Some(transcript) => transcript.answers[0].clone(),
            None => try_join_all((0..asking.calls_per_case()).map(ask)).await?.swap_remove(0),
        };
        let conversation = Conversation::new(job, self.plan.manifest.history);
        match self.panel.as_ref().zip(raw.as_deref().filter(|raw| !without_thinking(raw).is_empty())) {
            Some((panel, raw)) => {
                let verdict = |judge: &String| {
                    self.verdict(
                        panel,
                        conversation.verdict_call(judge, raw),
                        conversation.judge_input(without_thinking(raw)),
                    )
                };
                try_join_all(panel.judges.iter().map(verdict).collect::<Vec<_>>()).await?;
            }
            None => self.progress(self.judges(), false),
        }
        Ok(())
    }

    fn content_of(&self, obtained: Option<Obtained>) -> Option<String> {
        let obtained = obtained?;
        self.progress(1, obtained.is_fresh);
        match obtained.outcome {
            Outcome::Reply(Reply { content, .. }) => content,
            Outcome::Failure(_) => None,
        }
    }

    /// The candidate's raw reply, or `None` if the call failed or the run stopped.
    async fn answer(&self, job: Job<'_>, conversation: &Conversation<'_>, index: usize) -> Result<Option<String>> {
        let system = self.plan.manifest.models[job.model].sampling.system.as_deref();
        let messages = || conversation.messages(system, &self.prompts[job.case.task]);
        let stand_in = || Forecaster::answer_like(job.case.turns[index].reference.as_deref());
        Ok(self.content_of(self.obtain(conversation.answer_call(), messages, None, stand_in).await?))
    }

    /// One judge's verdict on an answer, with all the calls that it takes.
    async fn verdict(&self, panel: &Panel, call: CallId, exhibit: JudgeInput<'_>) -> Result<()> {
        let standard = match judge::standard(&panel.judging, &exhibit, &call) {
            Ok(Standard::Known(known)) => Some(known),
            Ok(Standard::ToSplit(split)) => {
                let once = panel
                    .splits
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(split.clone())
                    .or_default()
                    .clone();
                let ask = async || {
                    Ok::<_, Refusal>(
                        self.until_readable(panel, split, Ask::Split, &exhibit).await?.0.map(|it| it.key_points),
                    )
                };
                once.get_or_try_init(ask).await?.clone().map(Into::into)
            }
            Err(_) => None,
        };
        let calls = standard.iter().flat_map(|standard| judge::calls(&panel.judging, &call, standard)).flatten();
        let asked =
            try_join_all(calls.map(|(call, ask)| self.until_readable(panel, call, ask, &exhibit)).collect::<Vec<_>>())
                .await?;
        self.progress(1, asked.iter().any(|(_, is_fresh)| *is_fresh));
        Ok(())
    }

    /// Asks in rounds of three until a reply can be read, and says whether a model was called. A round of bad replies
    /// from the journal or the cache is passed over for a fresh one; a round that had a fresh call is the last.
    async fn until_readable(
        &self,
        panel: &Panel,
        call: CallId,
        about: Ask<'_>,
        exhibit: &JudgeInput<'_>,
    ) -> Result<(Option<Verdict>, bool)> {
        let first = panel.brief.first(about, exhibit)?;
        let mut question = first.clone();
        let mut is_fresh = false;
        let mut rounds = Rounds::new(call);
        loop {
            let read = |reply: &Reply| about.read(&panel.reader, reply, exhibit);
            // A re-ask that failed, perhaps for being longer than the first ask, is not tried again.
            if !rounds.is_at_the_start_of_a_round()
                && let Some(record) = self.earlier.get(rounds.next_call())
                && record.reply().is_none()
            {
                rounds.take(&record.outcome, read);
                question = first.clone();
                continue;
            }
            let crate::grading::judge::Question { messages, schema } = question;
            let Some(obtained) =
                self.obtain(rounds.next_call().clone(), || Ok(messages), schema, || panel.brief.stand_in(about)).await?
            else {
                break;
            };
            is_fresh |= obtained.is_fresh;
            question = match rounds.take(&obtained.outcome, read) {
                Step::Readable { verdict, .. } => return Ok((Some(verdict), is_fresh)),
                Step::AskAgain { reply, fault } => panel.brief.again(about, &first, reply, &fault)?,
                Step::RoundUsedUp if !is_fresh => first.clone(),
                Step::RoundUsedUp | Step::CallFailed => break,
            };
        }
        Ok((None, is_fresh))
    }

    async fn obtain(
        &self,
        id: CallId,
        messages: impl FnOnce() -> Result<Vec<Message>>,
        schema: Option<Value>,
        stand_in: impl FnOnce() -> String,
    ) -> Result<Option<Obtained>> {
        if let Some(record) = self.earlier.get(&id).filter(|record| record.is_final()) {
            if let Supplier::Dry(forecaster) = &self.supplier {
                forecaster.count_reused(id.callee());
            }
            return Ok(Some(Obtained { outcome: record.outcome.clone(), is_fresh: false }));
        }
        let manifest = &self.plan.manifest;
        let model = &manifest.models[id.callee()];
        let by_probability =
            id.goes_to_a_judge() && manifest.judging.as_ref().is_some_and(|it| it.options.by_probability);
        let call = Call::new(id, model, &messages()?, schema, manifest.seed, by_probability);
        Ok(match &self.supplier {
            Supplier::Live(caller) => caller.obtain(call, model).await,
            Supplier::Dry(forecaster) => Some(forecaster.obtain(&call, model, stand_in)),
        })
    }

    fn judges(&self) -> u64 {
        self.panel.as_ref().map_or(0, |panel| panel.judges.len() as u64)
    }

    fn progress(&self, steps: u64, called: bool) {
        (self.listener)(Event::Progress { steps, called });
    }
}
