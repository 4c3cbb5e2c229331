//! What an endpoint's Batch API takes and charges: its provider's documented terms, with the config's changes.

use url::Url;

use super::endpoint::{Endpoint, Service};
use crate::domain::application::Api;
use crate::domain::notice::Result;

/// The smaller of the two megabytes, so that a file fits whichever the provider means.
const MB: usize = 1_000_000;
const AZURES_ROOT: &str = "/openai";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BatchTerms {
    /// What a batch and each of its lines name as their route.
    pub route: &'static str,
    pub most_lines: usize,
    /// This and the next are in bytes.
    pub largest_file: usize,
    pub largest_line: usize,
    /// The share of the live price that a line costs.
    pub rate: f64,
}

const OPENAI: BatchTerms = BatchTerms {
    route: "/v1/chat/completions",
    most_lines: 50_000,
    largest_file: 200 * MB,
    largest_line: usize::MAX,
    rate: 0.5,
};

impl BatchTerms {
    pub fn of(endpoint: &Endpoint) -> Self {
        let mut terms = match endpoint.service() {
            Service::Openai | Service::Generic | Service::Deepseek | Service::Openrouter => OPENAI,
            Service::Azure => Self { most_lines: 100_000, ..OPENAI },
            Service::Dashscope => Self { largest_file: 500 * MB, largest_line: 6 * MB, ..OPENAI },
            Service::Zhipu => Self { route: "/v4/chat/completions", largest_file: 100 * MB, ..OPENAI },
            Service::Moonshot => Self { largest_file: 100 * MB, rate: 0.6, ..OPENAI },
            Service::Siliconflow => Self { most_lines: 5000, largest_file: 1000 * MB, ..OPENAI },
        };
        if let Some(lines) = endpoint.batch_max_lines {
            terms.most_lines = lines as usize;
        }
        if let Some(megabytes) = endpoint.batch_max_mb {
            terms.largest_file = (megabytes * MB as f64) as usize;
        }
        if let Some(rate) = endpoint.batch_rate {
            terms.rate = rate;
        }
        terms.largest_line = terms.largest_line.min(terms.largest_file);
        terms
    }
}

/// Whether it can be said without asking that the endpoint has no Batch API.
pub fn is_known_to_lack_batches(endpoint: &Endpoint) -> bool {
    let documents_none = matches!(endpoint.service(), Service::Deepseek | Service::Openrouter);
    endpoint.api != Api::Openai || (documents_none && endpoint.batch != Some(true))
}

/// The address under which `files` and `batches` are. Azure has them under no deployment, and in no dated version.
pub fn batch_address(endpoint: &Endpoint) -> Result<Url> {
    let mut url = endpoint.url()?;
    if endpoint.service() != Service::Azure {
        return Ok(url);
    }
    let Some((before_the_root, _)) = url.path().split_once(AZURES_ROOT) else { return Ok(url) };
    let path = format!("{before_the_root}{AZURES_ROOT}/v1");
    let query: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    url.set_path(&path);
    url.set_query(None);
    for (name, value) in query.iter().filter(|(name, _)| name != "api-version") {
        url.query_pairs_mut().append_pair(name, value);
    }
    Ok(url)
}
