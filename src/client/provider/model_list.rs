//! Asks a server which models it serves.

use async_openai::config::Config;
use serde_json::Value;

use super::connection::{Connection, http_client};
use super::transport::{SHORTEST_KEY_IN_A_REPLY, read_body, redact};
use crate::domain::application::Api;
use crate::settings::endpoint::Endpoint;
use crate::text::excerpt::excerpt;

const LONGEST_NAME: usize = 100;

/// Returns `None` for any failure, since many servers have no such list.
pub async fn listed_models(endpoint: &Endpoint) -> Option<Vec<String>> {
    if endpoint.api != Api::Openai {
        return None;
    }
    let connection = Connection::new(endpoint).ok()?;
    let mut url = url::Url::parse(&connection.url("/models")).ok()?;
    for (name, value) in connection.query() {
        url.query_pairs_mut().append_pair(name, value);
    }
    let request = http_client(endpoint).ok()?.get(url).headers(connection.headers()).timeout(endpoint.timeout());
    let mut response = request.send().await.ok()?.error_for_status().ok()?;
    let body = read_body(&mut response, endpoint.largest_reply()).await.ok()?;
    let list: Value = serde_json::from_str(&redact(body, &connection.secrets, SHORTEST_KEY_IN_A_REPLY)).ok()?;
    let names = list["data"].as_array()?.iter().filter_map(|model| model["id"].as_str());
    Some(names.map(|name| excerpt(name, LONGEST_NAME)).collect())
}
