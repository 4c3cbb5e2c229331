//! Fetches a file of results, from the endpoint or from wherever it points.

use http::Method;
use http::header::LOCATION;
use reqwest::Response;
use url::Url;

use super::api::{BatchApi, within};
use super::results::BatchResults;
use super::status::ResultFile;
use crate::client::provider::fault::Fault;
use crate::client::provider::transport::{network_fault, read_body};

/// A download carries no case text, and no key to another host, so it alone may be redirected.
const MOST_REDIRECTS: usize = 5;

impl BatchApi {
    /// Reads the file line by line. Only a pause can time out, since a large file takes as long as it takes.
    pub async fn download(&self, file: &ResultFile, results: &mut BatchResults) -> Result<(), Fault> {
        let mut response = match file {
            ResultFile::Id(id) => self.open(self.url(&["files", id, "content"])).await?,
            ResultFile::Address(address) => self.open(address.clone()).await?,
        };
        let mut line = Vec::new();
        while let Some(chunk) = within(self.timeout, response.chunk()).await?.map_err(network_fault)? {
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                // A line above `max_reply_mb` is cut, and so cannot be read.
                let room = self.transport.largest_reply.saturating_sub(line.len());
                line.extend_from_slice(&piece[..piece.len().min(room)]);
                if piece.ends_with(b"\n") {
                    results.add_line(&line, &self.transport);
                    line.clear();
                }
            }
        }
        results.add_line(&line, &self.transport);
        Ok(())
    }

    async fn open(&self, mut url: Url) -> Result<Response, Fault> {
        let mut redirects = 0;
        loop {
            let request = self.request(Method::GET, url);
            let mut response = within(self.timeout, request.send()).await?.map_err(network_fault)?;
            let status = response.status();
            if status.is_success() {
                return Ok(response);
            }
            match target_of(&response) {
                Some(target) if status.is_redirection() && redirects < MOST_REDIRECTS => url = target,
                _ => {
                    let body = within(self.timeout, read_body(&mut response, self.transport.largest_reply)).await??;
                    return Err(self.refusal(status.as_u16(), &body));
                }
            }
            redirects += 1;
        }
    }
}

fn target_of(response: &Response) -> Option<Url> {
    response.url().join(response.headers().get(LOCATION)?.to_str().ok()?).ok()
}
