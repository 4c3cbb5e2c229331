//! Lets a run go on that began with an exam under a judged task, which a new run is refused.

use super::earlier_suite::{HeldPlan, was_begun};
use crate::client::event::{Event, Listener};
use crate::domain::notice::{Result, kinds};
use crate::domain::plan::Plan;
use crate::input::exam_signs::ExamSignRefusal;
use crate::run::request::Request;

pub fn plan_to_go_on_with(
    request: &Request,
    plan_of: impl Fn(&Request, &Listener) -> Result<Plan>,
    listener: &Listener,
) -> Result<Plan> {
    let refusal = match plan_of(request, listener) {
        Ok(plan) => return Ok(plan),
        Err(refusal) => refusal,
    };
    let Some(ExamSignRefusal::ExamUnderAJudgedTask { file, .. }) = refusal.find() else { return Err(refusal) };
    let file = file.clone();

    let mut as_begun = request.clone();
    as_begun.data.takes_an_exam_as_open_questions = true;
    let earlier = HeldPlan::new(|listener| plan_of(&as_begun, listener));
    if !earlier.plan.as_ref().is_ok_and(|plan| was_begun(request, &plan.manifest)) {
        return Err(refusal);
    }
    listener(Event::Warning(ExamWarning::BegunAsOpenQuestions { file }.into()));
    earlier.release(listener)
}

kinds! {
    enum ExamWarning {
        BegunAsOpenQuestions { file: String } => {
            en: "{file} is a multiple-choice exam. This run began by having its questions judged as open ones, \
                 without their options, and goes on in that way. For the exam's own score, start a new run with the \
                 task `exam`",
            zh: "{file} 是选择题试卷。此评测开始时丢掉了选项，把题目当作开放式问题交给评审评分，现仍照此继续。\
                 如需考试本身的得分，请用任务 `exam` 新建一个评测",
        }
    }
}
