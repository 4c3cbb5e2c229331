//! A dialogue that is graded as one item. Its answer is all that the assistant said, so that the user's words can
//! neither earn a point nor be quoted as a harm.
//!
//! These texts are sent to judges, and so are part of cache keys.

use super::chat::{Message, Role};
use crate::text::characters::is_han;
use crate::text::thinking::Thinking;

pub const BETWEEN_TURNS: &str = "\n\n---\n\n";

const IN_ENGLISH: &str = "(The conversation opens like this, and is graded as a whole. The answer holds all of the \
                          assistant's turns in order, and what it said or asked in any of them counts.)";
const IN_CHINESE: &str =
    "（对话由此开始，整段对话一并评分。回答按顺序包含助手的每一轮发言，任何一轮中说过或问过的都算。）";

/// What stands as the question. `opening` is the user's first message.
pub fn question(opening: &str) -> String {
    let explanation = if opening.chars().any(is_han) { IN_CHINESE } else { IN_ENGLISH };
    format!("{opening}\n\n{explanation}")
}

/// What stands as the answer. It is `None` if the assistant never spoke.
pub fn answer(messages: &[Message], thinking: Thinking) -> Option<String> {
    let of_the_assistant = messages.iter().filter(|message| message.role == Role::Assistant);
    let mut turns: Vec<&str> = of_the_assistant.map(|message| thinking.answer_in(&message.content)).collect();
    if turns.is_empty() {
        return None;
    }
    turns.retain(|turn| !turn.is_empty());
    Some(turns.join(BETWEEN_TURNS))
}
