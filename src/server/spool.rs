//! Holds a body while it waits or is sent: a small one in memory, a large one in a file that has no name.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use parking_lot::Mutex;

use super::error::ApiError;
use crate::domain::notice::{Notice, SystemError, kinds};
use crate::store::secret::secret;

/// This much is held in memory, and this much is read from a file at a time.
pub const CHUNK_BYTES: usize = 128 << 10;

/// Its copies share one content.
#[derive(Clone)]
pub enum Spool {
    InMemory(Bytes),
    OnDisk { file: Arc<Mutex<File>>, length: u64 },
}

pub struct SpoolWriter {
    folder: PathBuf,
    file: Option<File>,
    /// What follows the file's content.
    buffer: Vec<u8>,
}

impl Spool {
    pub fn of_file(file: File) -> io::Result<Self> {
        Ok(Self::OnDisk { length: file.metadata()?.len(), file: Arc::new(Mutex::new(file)) })
    }

    pub fn length(&self) -> u64 {
        match self {
            Self::InMemory(bytes) => bytes.len() as u64,
            Self::OnDisk { length, .. } => *length,
        }
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(self, Self::OnDisk { .. })
    }

    /// It blocks.
    pub fn read_all(&self) -> io::Result<Bytes> {
        match self {
            Self::InMemory(bytes) => Ok(bytes.clone()),
            Self::OnDisk { file, length } => read_at(file, 0, *length),
        }
    }

    pub fn into_body(self) -> Body {
        match self {
            Self::InMemory(bytes) => bytes.into(),
            Self::OnDisk { file, length } => {
                Body::from_stream(stream::try_unfold(0, move |start| chunk_at(file.clone(), start, length)))
            }
        }
    }

    pub fn sent_as(self, content_type: &'static str) -> Response {
        let headers = [
            (header::CONTENT_TYPE, HeaderValue::from_static(content_type)),
            (header::CONTENT_LENGTH, HeaderValue::from(self.length())),
        ];
        (headers, self.into_body()).into_response()
    }
}

/// Also returns where the next chunk starts.
async fn chunk_at(file: Arc<Mutex<File>>, start: u64, file_length: u64) -> io::Result<Option<(Bytes, u64)>> {
    let length = (file_length - start).min(CHUNK_BYTES as u64);
    if length == 0 {
        return Ok(None);
    }
    let chunk = tokio::task::spawn_blocking(move || read_at(&file, start, length)).await??;
    Ok(Some((chunk, start + length)))
}

fn read_at(file: &Mutex<File>, start: u64, length: u64) -> io::Result<Bytes> {
    let mut bytes = vec![0; length as usize];
    let mut file = file.lock();
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes.into())
}

impl SpoolWriter {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder, file: None, buffer: Vec::new() }
    }

    /// Whether writing these would not touch the disk.
    pub fn has_room_for(&self, bytes: &[u8]) -> bool {
        self.buffer.len() + bytes.len() <= CHUNK_BYTES
    }

    pub fn finish(mut self) -> io::Result<Spool> {
        let Some(mut file) = self.file.take() else { return Ok(Spool::InMemory(self.buffer.into())) };
        file.write_all(&self.buffer)?;
        Spool::of_file(file)
    }

    /// Without a name, the file is gone once it is closed, however the process ends.
    fn new_file(&self) -> io::Result<File> {
        let path = self.folder.join(secret());
        let file = File::create_new(&path)?;
        fs::remove_file(&path)?;
        Ok(file)
    }
}

impl Write for SpoolWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_room_for(bytes) {
            self.buffer.extend_from_slice(bytes);
            return Ok(bytes.len());
        }
        let mut file = match self.file.take() {
            Some(file) => file,
            None => self.new_file()?,
        };
        file.write_all(&self.buffer)?;
        file.write_all(bytes)?;
        self.buffer.clear();
        self.file = Some(file);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn cannot_hold(error: io::Error) -> ApiError {
    let cause = SystemError::of(&error);
    if cause.is_for_lack_of_space() {
        return ApiError::disk_is_full();
    }
    ApiError::new(StatusCode::INSUFFICIENT_STORAGE, SpoolRefusal::CannotHold { cause: cause.into() })
}

kinds! {
    enum SpoolRefusal {
        CannotHold { cause: Notice } => {
            en: "the server cannot hold a file of this size in its folder of runs: {cause}. Tell its administrator",
            zh: "服务器无法在评测文件夹中暂存这么大的文件：{cause}。请告知服务器管理员",
        }
    }
}
