//! The kinds that many folders raise, and the operating system's errors.

use std::path::PathBuf;
use std::{fmt, io};

use super::kind::{Kind, kinds};
use super::wording::{Language, Wording, Words};

kinds! {
    pub enum Common {
        CannotRead { path: PathBuf } => {
            en: "cannot read {path}",
            zh: "无法读取 {path}",
        }
        CannotWrite { path: PathBuf } => {
            en: "cannot write {path}",
            zh: "无法写入 {path}",
        }
        CannotWriteInFolder { folder: PathBuf } => {
            en: "cannot write to {folder}",
            zh: "无法写入文件夹 {folder}",
        }
        CannotWriteInOut { folder: PathBuf } => {
            en: "cannot write to {folder}; choose another --out",
            zh: "无法写入文件夹 {folder}；请用 --out 另选一个",
            service: {
                en: "cannot write to {folder}",
                zh: "无法写入文件夹 {folder}",
            },
        }
        /// This follows the name of the file.
        NewerFormat { format: u64 } => {
            en: "it has format {format}, which is newer than this clinjudge; upgrade",
            zh: "它的格式版本是 {format}，比当前的 clinjudge 新；请升级",
        }
        FileOfNewerFormat { file: String, format: u64 } => {
            en: "{file} has format {format}, which is newer than this clinjudge; upgrade",
            zh: "{file} 的格式版本是 {format}，比当前的 clinjudge 新；请升级",
        }
        /// Something that only a fault of ours can bring about. Its cause follows.
        Defect => {
            en: "an internal error occurred",
            zh: "发生内部错误",
        }
    }
}

/// What the operating system said. The usual errors have Chinese words.
#[derive(Debug)]
pub struct SystemError {
    kind: io::ErrorKind,
    text: String,
    /// The text of any other error is a library's, and could quote anything.
    has_a_system_code: bool,
}

impl SystemError {
    pub fn of(error: &io::Error) -> Self {
        Self { kind: error.kind(), text: error.to_string(), has_a_system_code: error.raw_os_error().is_some() }
    }

    /// A quota and a limit on the size of files count as a full disk.
    pub fn is_for_lack_of_space(&self) -> bool {
        matches!(self.kind, io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge)
    }

    fn in_chinese(&self) -> Option<&'static str> {
        use io::ErrorKind;
        Some(match self.kind {
            ErrorKind::NotFound => "文件或文件夹不存在",
            ErrorKind::PermissionDenied => "没有权限",
            ErrorKind::AlreadyExists => "同名文件已存在",
            ErrorKind::NotADirectory => "路径中有一段不是文件夹",
            ErrorKind::IsADirectory => "这是一个文件夹",
            ErrorKind::ReadOnlyFilesystem => "文件系统只读",
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "磁盘空间不足",
            ErrorKind::FileTooLarge => "文件超过了系统允许的大小",
            ErrorKind::InvalidFilename => "文件名无效或过长",
            ErrorKind::AddrInUse => "地址已被占用",
            ErrorKind::AddrNotAvailable => "本机没有这个地址",
            ErrorKind::ConnectionRefused => "连接被拒绝",
            ErrorKind::ConnectionReset => "连接被对方重置",
            ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "网络不可达",
            ErrorKind::TimedOut => "超时",
            _ => return None,
        })
    }
}

impl Words for SystemError {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match wording.language {
            Language::English => out.write_str(&self.text),
            Language::Chinese => out.write_str(self.in_chinese().unwrap_or(&self.text)),
        }
    }

    fn is_shareable(&self, _: &str) -> bool {
        self.has_a_system_code
    }
}

impl Kind for SystemError {
    fn name(&self) -> &str {
        "SystemError"
    }
}
