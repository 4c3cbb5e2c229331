//! Foretells a call's tokens from one model's earlier calls, since we do not have its tokeniser.

use crate::domain::chat::Usage;

/// This stands in for `max_tokens` where there is none.
const LONG_REPLY: u64 = 2048;
/// A reply is taken to be this long until one has come.
const USUAL_REPLY: u64 = LONG_REPLY / 8;
/// A prompt may exceed its estimate by a little more than any has so far.
const PROMPT_MARGIN: f64 = 1.1;

/// The tokens of a call that is yet to be made.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Demand {
    /// This sets the pace.
    pub likely: u64,
    /// This is reserved against the minute's limit.
    pub most: u64,
}

/// What a reply counts for in a provider's token limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplyCharge {
    AsWritten,
    /// The provider counts `max_tokens` however short the reply.
    MaxTokens,
}

#[derive(Debug, Default)]
pub struct TokenGauge {
    replies: u64,
    estimated_prompts: u64,
    real: Usage,
    /// The most that a real prompt exceeded its estimate, as a factor.
    worst_ratio: f64,
    longest_prompt: u64,
    longest_reply: u64,
}

impl TokenGauge {
    pub fn observe(&mut self, prompt_estimate: u64, usage: Usage) {
        self.replies += 1;
        self.estimated_prompts += prompt_estimate;
        self.real.prompt_tokens += usage.prompt_tokens;
        self.real.completion_tokens += usage.completion_tokens;
        let ratio = usage.prompt_tokens as f64 / prompt_estimate.max(1) as f64;
        self.worst_ratio = self.worst_ratio.max(ratio);
        self.longest_prompt = self.longest_prompt.max(usage.prompt_tokens);
        self.longest_reply = self.longest_reply.max(usage.completion_tokens);
    }

    pub fn longest_prompt(&self) -> u64 {
        self.longest_prompt
    }

    /// This can exceed `max_tokens`, since some providers write and bill thinking on top of that.
    pub fn most_reply(&self, max_tokens: Option<u64>) -> u64 {
        if let Some(max_tokens) = max_tokens
            && self.longest_reply <= max_tokens
        {
            return max_tokens;
        }
        let longest_and_a_quarter = self.longest_reply + self.longest_reply / 4;
        max_tokens.unwrap_or(LONG_REPLY).max(longest_and_a_quarter)
    }

    /// `estimated_prompt` is what the prompt's text alone suggests.
    pub fn demand(&self, estimated_prompt: Demand, max_tokens: Option<u64>, charge: ReplyCharge) -> Demand {
        let prompt = self.prompt_demand(estimated_prompt);
        let reply = self.reply_demand(max_tokens, charge);
        Demand { likely: prompt.likely + reply.likely, most: prompt.most + reply.most }
    }

    fn prompt_demand(&self, estimated: Demand) -> Demand {
        if self.replies == 0 {
            return estimated;
        }
        let scaled = |ratio: f64| (estimated.likely as f64 * ratio).ceil() as u64;
        let mean_ratio = self.real.prompt_tokens as f64 / self.estimated_prompts.max(1) as f64;
        Demand { likely: scaled(mean_ratio), most: scaled(self.worst_ratio * PROMPT_MARGIN) }
    }

    fn reply_demand(&self, max_tokens: Option<u64>, charge: ReplyCharge) -> Demand {
        let most = self.most_reply(max_tokens);
        if charge == ReplyCharge::MaxTokens && max_tokens.is_some() {
            return Demand { likely: most, most };
        }
        let mean_reply = self.real.completion_tokens.checked_div(self.replies);
        Demand { likely: mean_reply.unwrap_or(most.min(USUAL_REPLY)), most }
    }
}
