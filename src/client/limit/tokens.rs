//! Foretells a call's tokens from one model's earlier calls, since we do not have its tokeniser.

use crate::domain::chat::Usage;

/// Stands in for `max_tokens` where there is none.
const LONG_REPLY: u64 = 2048;

/// The tokens of a call that is yet to be made.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Demand {
    /// Sets the pace.
    pub likely: u64,
    /// Is reserved against the minute's limit.
    pub most: u64,
}

#[derive(Debug, Default)]
pub struct TokenGauge {
    replies: u64,
    estimated_prompts: u64,
    real: Usage,
    /// The most that a real prompt exceeded its estimate, as a factor.
    worst_ratio: f64,
    longest_reply: u64,
}

impl TokenGauge {
    pub fn observe(&mut self, prompt_estimate: u64, usage: Usage) {
        self.replies += 1;
        self.estimated_prompts += prompt_estimate;
        self.real.prompt_tokens += usage.prompt_tokens;
        self.real.completion_tokens += usage.completion_tokens;
        self.worst_ratio = self.worst_ratio.max(usage.prompt_tokens as f64 / prompt_estimate.max(1) as f64);
        self.longest_reply = self.longest_reply.max(usage.completion_tokens);
    }

    /// Some providers write and bill thinking on top of `max_tokens`.
    pub fn most_reply(&self, max_tokens: Option<u64>) -> u64 {
        match max_tokens {
            Some(most) if self.longest_reply <= most => most,
            _ => max_tokens.unwrap_or(LONG_REPLY).max(self.longest_reply + self.longest_reply / 4),
        }
    }

    /// With `charges_max`, the provider counts `max_tokens` however short the reply.
    pub fn demand(&self, estimate: u64, bound: u64, max_tokens: Option<u64>, charges_max: bool) -> Demand {
        let scaled = |ratio: f64| (estimate as f64 * ratio).ceil() as u64;
        let prompt = match self.replies {
            0 => Demand { likely: estimate, most: bound },
            _ => Demand {
                likely: scaled(self.real.prompt_tokens as f64 / self.estimated_prompts.max(1) as f64),
                most: scaled(self.worst_ratio * 1.1),
            },
        };
        let most = self.most_reply(max_tokens);
        let reply = match self.replies {
            _ if charges_max && max_tokens.is_some() => Demand { likely: most, most },
            0 => Demand { likely: most.min(LONG_REPLY / 8), most },
            replies => Demand { likely: self.real.completion_tokens / replies, most },
        };
        Demand { likely: prompt.likely + reply.likely, most: prompt.most + reply.most }
    }
}
