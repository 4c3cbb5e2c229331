//! Downloads a benchmark from the commit that its description pins, and checks it before anything is kept.

use std::error::Error;
use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use sha1::{Digest, Sha1};
use zip::ZipArchive;

use crate::client::event::{Event, Listener};
use crate::domain::notice::{Common, Context, Refusal, Result, ensure, kinds};
use crate::domain::serde_defaults::first_format;
use crate::input::LARGEST_FILE;
use crate::store::files::{Survives, replace_file};

pub const DEFAULT_HOST: &str = "https://raw.githubusercontent.com";
const CONNECT_WITHIN: Duration = Duration::from_secs(15);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const MEBIBYTE: usize = 1 << 20;
const GIBIBYTE: u64 = 1 << 30;
const LARGEST_DOWNLOAD: usize = 512 * MEBIBYTE;

/// A file under `rubrics/datasets/`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    #[serde(default = "first_format")]
    pub format: u32,
    pub repository: String,
    pub commit: String,
    pub licence: String,
    /// Each path in the repository, with its Git blob's SHA-1.
    pub files: IndexMap<String, String>,
}

/// A file that is in `folder` already, with the right hash, is not downloaded again.
pub async fn fetch(dataset: &Dataset, host: &str, folder: &Path, listener: &Listener) -> Result<()> {
    let client = http_client(host)?;
    for (path, expected) in &dataset.files {
        let file_name =
            Path::new(path).file_name().with_context(|| FetchRefusal::NamesNoFile { path: path.clone() })?;
        let target = folder.join(file_name);
        let bytes = match fs::read(&target) {
            Ok(bytes) if blob_hash(&bytes) == *expected => bytes,
            _ => {
                let url = format!("{}/{}/{}/{path}", host.trim_end_matches('/'), dataset.repository, dataset.commit);
                listener(Event::Notice(FetchProgress::Downloading { url: url.clone() }.into()));
                let downloaded = download(&client, &url).await;
                let bytes = downloaded.with_context(|| FetchRefusal::CannotDownload { path: path.clone() })?;
                let found = blob_hash(&bytes);
                ensure!(found == *expected, FetchRefusal::WrongHash { url, found, expected: expected.clone() });
                save(&target, &bytes)?;
                bytes
            }
        };
        if path.ends_with(".zip") {
            unpack(&bytes, folder).context(FetchRefusal::CannotUnpack { archive: target })?;
        }
    }
    Ok(())
}

fn http_client(host: &str) -> Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder().connect_timeout(CONNECT_WITHIN).read_timeout(LONGEST_SILENCE);
    if !host.starts_with("https") {
        // A machine without internet may have no system certificates to load.
        builder = builder.tls_certs_only([]);
    }
    builder.build().context(FetchRefusal::CannotSetUpTls)
}

async fn download(client: &reqwest::Client, url: &str) -> Result<Vec<u8>> {
    let response = client.get(url).send().await.map_err(as_cause)?;
    let mut response = response.error_for_status().map_err(as_cause)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(as_cause)? {
        bytes.extend_from_slice(&chunk);
        ensure!(bytes.len() <= LARGEST_DOWNLOAD, FetchRefusal::TooLarge { mebibytes: LARGEST_DOWNLOAD / MEBIBYTE });
    }
    Ok(bytes)
}

/// The hash that Git gives a file with this content.
fn blob_hash(bytes: &[u8]) -> String {
    let hash = Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| Common::CannotWrite { path: path.to_owned() })?;
    }
    replace_file(path, Survives::APowerCut, |file| file.write_all(bytes))
}

/// Writes plain files only, inside the folder only, and in all no more than one input file may hold.
fn unpack(bytes: &[u8], folder: &Path) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(as_cause)?;
    let mut room = LARGEST_FILE;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(as_cause)?;
        let name = entry.enclosed_name().context(FetchRefusal::EntryOutsideTheFolder)?;
        if !entry.is_file() || name.starts_with("__MACOSX") {
            continue;
        }
        let mut content = Vec::new();
        // One byte too many is enough to show that the entry does not fit.
        entry.take(room + 1).read_to_end(&mut content).map_err(as_cause)?;
        let size = content.len() as u64;
        ensure!(size <= room, FetchRefusal::UnpacksToTooMuch { gibibytes: LARGEST_FILE / GIBIBYTE });
        room -= size;
        save(&folder.join(name), &content)?;
    }
    Ok(())
}

/// [`fetch`] puts what could not be done around it.
fn as_cause(error: impl Error + 'static) -> Refusal {
    Refusal::from_library(&error)
}

kinds! {
    enum FetchProgress {
        Downloading { url: String } => {
            en: "Downloading {url}",
            zh: "正在下载 {url}",
        }
    }
}

kinds! {
    enum FetchRefusal {
        CannotSetUpTls => {
            en: "cannot set up TLS",
            zh: "无法初始化 TLS",
        }
        NamesNoFile { path: String } => {
            en: "`{path}` names no file",
            zh: "`{path}` 不是文件的路径",
        }
        CannotDownload { path: String } => {
            en: "cannot download {path}; try --mirror, or download it elsewhere and give it as --data",
            zh: "无法下载 {path}；请尝试 --mirror，或在别处下载后用 --data 指定",
        }
        TooLarge { mebibytes: usize } => {
            en: "it is larger than {mebibytes} MiB",
            zh: "文件大于 {mebibytes} MiB",
        }
        WrongHash { url: String, found: String, expected: String } => {
            en: "{url} has the hash {found}, not {expected}, so it was not kept; try another --mirror",
            zh: "{url} 的哈希值是 {found}，而不是 {expected}，因此没有保存；请换一个 --mirror",
        }
        CannotUnpack { archive: PathBuf } => {
            en: "cannot unpack {archive}",
            zh: "无法解压 {archive}",
        }
        EntryOutsideTheFolder => {
            en: "an entry points outside the folder",
            zh: "压缩包中有一项指向文件夹之外",
        }
        UnpacksToTooMuch { gibibytes: u64 } => {
            en: "it unpacks to more than {gibibytes} GiB",
            zh: "解压后超过 {gibibytes} GiB",
        }
    }
}
