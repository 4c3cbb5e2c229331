//! Downloads a benchmark from the commit that its description pins, and checks it before anything is kept.

use std::io::{Cursor, Read};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use sha1::{Digest, Sha1};
use zip::ZipArchive;

use crate::client::event::{Event, Listener};
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::input::LARGEST_FILE;
use crate::store::folder::replace_file;

pub const DEFAULT_HOST: &str = "https://raw.githubusercontent.com";
const LARGEST_DOWNLOAD: usize = 512 << 20;

/// A file under `rubrics/datasets/`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    #[serde(default = "crate::domain::rubric::first_format")]
    pub format: u32,
    pub repository: String,
    pub commit: String,
    pub licence: String,
    /// Each path in the repository, with its Git blob's SHA-1.
    pub files: indexmap::IndexMap<String, String>,
}

pub async fn fetch(dataset: &Dataset, host: &str, folder: &Path, listener: &Listener) -> Result<()> {
    let client =
        reqwest::Client::builder().connect_timeout(Duration::from_secs(15)).read_timeout(Duration::from_secs(60));
    let client = if host.starts_with("https") { client } else { client.tls_certs_only([]) }
        .build()
        .context("cannot set up TLS")?;
    for (path, expected) in &dataset.files {
        let target = folder.join(Path::new(path).file_name().with_context(|| format!("`{path}` names no file"))?);
        let bytes = match std::fs::read(&target).ok().filter(|bytes| blob_hash(bytes) == *expected) {
            Some(bytes) => bytes,
            None => {
                let url = format!("{}/{}/{}/{path}", host.trim_end_matches('/'), dataset.repository, dataset.commit);
                listener(Event::Notice(format!("Downloading {url}").into()));
                let advice =
                    || format!("cannot download {path}; try --mirror, or download it elsewhere and give it as --data");
                let bytes = download(&client, &url).await.with_context(advice)?;
                let found = blob_hash(&bytes);
                ensure!(
                    found == *expected,
                    "{url} has the hash {found}, not {expected}, so it was not kept; try another --mirror"
                );
                keep(&target, &bytes)?;
                bytes
            }
        };
        if path.ends_with(".zip") {
            unpack(&bytes, folder).with_context(|| format!("cannot unpack {}", target.display()))?;
        }
    }
    Ok(())
}

async fn download(client: &reqwest::Client, url: &str) -> Result<Vec<u8>> {
    let mut response = client.get(url).send().await?.error_for_status()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        ensure!(bytes.len() <= LARGEST_DOWNLOAD, "it is larger than {} MiB", LARGEST_DOWNLOAD >> 20);
    }
    Ok(bytes)
}

fn blob_hash(bytes: &[u8]) -> String {
    let hash = Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent()
        .map(std::fs::create_dir_all)
        .transpose()
        .with_context(|| format!("cannot write {}", path.display()))?;
    replace_file(path, true, |file| file.write_all(bytes))
}

/// Plain files only, inside the folder only, and no more than a file may hold.
fn unpack(bytes: &[u8], folder: &Path) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut room = LARGEST_FILE;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let Some(name) = entry.enclosed_name() else { bail!("an entry points outside the folder") };
        if !entry.is_file() || name.starts_with("__MACOSX") {
            continue;
        }
        let mut content = Vec::new();
        entry.take(room + 1).read_to_end(&mut content)?;
        room = room.checked_sub(content.len() as u64).context("it unpacks to more than 2 GiB")?;
        keep(&folder.join(name), &content)?;
    }
    Ok(())
}
