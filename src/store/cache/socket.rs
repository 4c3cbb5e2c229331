//! The socket in the cache's folder, on which the holder listens.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use socket2::{Domain, SockAddr, Socket, Type};

const SOCKET: &str = "format-1.socket";
const MOST_WAITING_GUESTS: i32 = 1024;

/// The socket's file, which is removed when this is dropped.
pub struct SocketFile {
    path: PathBuf,
    made_at: Option<SystemTime>,
}

/// Only the process that has the holder's lock may call this.
pub fn listen(folder: &Path) -> io::Result<(Socket, SocketFile)> {
    let path = folder.join(SOCKET);
    // A holder that was killed has left its socket behind.
    _ = fs::remove_file(&path);
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    at_the_address(folder, |address| socket.bind(address))?;
    let file = SocketFile { made_at: made_at(&path), path };
    #[cfg(unix)]
    give_the_permissions_of_the_store(&file.path, folder)?;
    socket.listen(MOST_WAITING_GUESTS)?;
    Ok((socket, file))
}

/// Connecting, and every read and write, gives up after `patience`.
pub fn connect(folder: &Path, patience: Duration) -> io::Result<Socket> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.set_write_timeout(Some(patience))?;
    socket.set_read_timeout(Some(patience))?;
    at_the_address(folder, |address| socket.connect(address))?;
    Ok(socket)
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        // If the folder was deleted meanwhile, the file of this name is another holder's.
        if made_at(&self.path) == self.made_at {
            _ = fs::remove_file(&self.path);
        }
    }
}

fn made_at(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).ok()?.modified().ok()
}

/// An address has room for about 100 bytes. Linux has a short path to any folder that is open.
fn at_the_address(folder: &Path, action: impl FnOnce(&SockAddr) -> io::Result<()>) -> io::Result<()> {
    let address = SockAddr::unix(folder.join(SOCKET));
    #[cfg(target_os = "linux")]
    if address.is_err() {
        let open_folder = fs::File::open(folder)?;
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(&open_folder);
        return action(&SockAddr::unix(format!("/proc/self/fd/{descriptor}/{SOCKET}"))?);
    }
    action(&address?)
}

/// A guest can read and write the cache, so the socket admits only those who could do both to the store's files.
#[cfg(unix)]
fn give_the_permissions_of_the_store(socket: &Path, folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};

    use super::sled_store::{DATA_FILE, STORE};

    const OWNER: u32 = 0o700;
    const GROUP: u32 = 0o070;
    const OTHERS: u32 = 0o007;
    const READ_AND_WRITE: u32 = 0o666;
    const ENTER: u32 = 0o111;

    // A store that is yet to be made gets the permissions that the socket has got.
    let Ok(data) = fs::metadata(folder.join(DATA_FILE)) else { return Ok(()) };
    let allowed = (data.mode() & READ_AND_WRITE) | (fs::metadata(folder.join(STORE))?.mode() & ENTER);
    // Only root can give a file away, and only a member to a group.
    _ = lchown(socket, Some(data.uid()), None);
    let has_the_stores_group = lchown(socket, None, Some(data.gid())).is_ok();

    let mut mode = OWNER;
    if has_the_stores_group && allowed & GROUP == GROUP {
        mode |= GROUP;
    }
    if allowed & (GROUP | OTHERS) == GROUP | OTHERS {
        mode |= GROUP | OTHERS;
    }
    fs::set_permissions(socket, fs::Permissions::from_mode(mode & READ_AND_WRITE))
}
