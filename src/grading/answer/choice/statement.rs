//! One thing that a reply says about which options it chooses, and how firmly it says it.

use crate::domain::key::Letters;

/// Without a word of correction, a statement gives way only to one that is as strong.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    /// 选B, or an answer under a condition.
    Weak,
    /// 儿童应选B, which an explanation may say in passing.
    Stated,
    /// 答案是B, 故选B.
    Concluded,
    /// The letters are in a box, a tag or a JSON field.
    Sealed,
}

#[derive(Clone, Copy)]
pub struct Statement {
    /// This is `None` if it says that there is no answer.
    pub letters: Option<Letters>,
    pub force: Force,
    /// It is a line that starts with 答案：, which outweighs all before it.
    pub is_heading: bool,
    /// It is of a kind that a reply makes once for each right option.
    pub may_repeat: bool,
    /// It says 正确的是, which is no choice where the question asks for the wrong option.
    pub only_approves: bool,
    /// Its sentence has a condition, such as 如果.
    pub is_supposed: bool,
    /// It says 还应选 on a multiple-answer question.
    pub is_additional: bool,
    /// Its sentence is about some other case, as 对于儿童 is.
    pub is_about_another_case: bool,
    /// A word of correction may come from this place in the reply on.
    pub end: usize,
}

impl Statement {
    pub fn uncued(letters: Letters, force: Force, end: usize) -> Self {
        Self {
            letters: Some(letters),
            force,
            is_heading: false,
            may_repeat: false,
            only_approves: false,
            is_supposed: false,
            is_additional: false,
            is_about_another_case: false,
            end,
        }
    }
}
