//! What was said before a turn, as a judge is shown it.
//!
//! All later turns share a message and whatever was worked out from it, so that grading a long conversation does not
//! go through its text again at every turn.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::domain::chat::Role;

#[derive(Debug, Clone, Default)]
pub struct EarlierMessages(Vec<Arc<EarlierMessage>>);

#[derive(Debug)]
pub struct EarlierMessage {
    text: String,
    worked_out: Mutex<Vec<WorkedOut>>,
}

#[derive(Debug)]
struct WorkedOut {
    key: u64,
    value: Arc<dyn Any + Send + Sync>,
}

impl EarlierMessages {
    /// A history that is one text already.
    pub fn of_text(text: &str) -> Self {
        Self(vec![EarlierMessage::shared(text.to_owned())])
    }

    /// This form is part of cache keys.
    pub fn push(&mut self, role: Role, text: &str) {
        self.0.push(EarlierMessage::shared(format!("{}: {text}", role.in_a_prompt())));
    }

    /// This form is part of cache keys too.
    pub fn joined(&self) -> String {
        let texts: Vec<&str> = self.iter().map(|message| message.text.as_str()).collect();
        texts.join("\n\n")
    }

    pub fn iter(&self) -> impl Iterator<Item = &EarlierMessage> {
        self.0.iter().map(Arc::as_ref)
    }
}

impl EarlierMessage {
    fn shared(text: String) -> Arc<Self> {
        Arc::new(Self { text, worked_out: Mutex::default() })
    }

    /// What `work` makes of the text. It is called once for each type and `key`, which stands for its other inputs.
    pub fn work_out_once<T: Any + Send + Sync>(&self, key: u64, work: impl FnOnce(&str) -> T) -> Arc<T> {
        let mut worked_out = self.worked_out.lock();
        let mut of_this_key = worked_out.iter().filter(|earlier| earlier.key == key);
        if let Some(value) = of_this_key.find_map(|earlier| earlier.value.clone().downcast().ok()) {
            return value;
        }
        let value = Arc::new(work(&self.text));
        worked_out.push(WorkedOut { key, value: value.clone() });
        value
    }
}
