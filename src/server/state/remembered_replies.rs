//! The latest replies that took scoring, each kept until the files that it rests on change.

use futures_util::future::{BoxFuture, FutureExt, Shared, WeakShared};
use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::server::error::ApiError;
use crate::server::spool::{CHUNK_BYTES, Spool};

pub const MOST_REPLIES: usize = 256;
/// Each of these keeps a file open.
const MOST_ON_DISK: usize = 32;
/// The latest reply is kept even if it is larger than this by itself.
pub const MOST_BYTES_ON_DISK: u64 = 512 << 20;

type ReplyFuture = BoxFuture<'static, Result<Spool, ApiError>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ReplyKey {
    /// The hash of what is asked, with all its options.
    pub question: blake3::Hash,
    /// The hash of the state of the files.
    pub stamp: blake3::Hash,
}

struct Remembered {
    stamp: blake3::Hash,
    reply: Spool,
}

#[derive(Default)]
pub struct RememberedReplies {
    /// The one that was asked for longest ago comes first.
    by_question: Mutex<IndexMap<blake3::Hash, Remembered>>,
    /// A reply leaves its queue once all who asked for it have hung up.
    under_way: Mutex<FxHashMap<ReplyKey, WeakShared<ReplyFuture>>>,
}

impl RememberedReplies {
    pub fn recall(&self, key: ReplyKey) -> Option<Spool> {
        let mut kept = self.by_question.lock();
        let (position, _, remembered) = kept.get_full(&key.question)?;
        if remembered.stamp != key.stamp {
            return None;
        }
        let reply = remembered.reply.clone();
        let last = kept.len() - 1;
        kept.move_index(position, last);
        Some(reply)
    }

    pub fn remember(&self, key: ReplyKey, reply: &Spool) {
        // Only a full disk leaves a large reply in memory.
        if !reply.is_on_disk() && reply.length() > CHUNK_BYTES as u64 {
            return;
        }
        let mut kept = self.by_question.lock();
        kept.shift_remove(&key.question);
        if kept.len() == MOST_REPLIES {
            kept.shift_remove_index(0);
        }
        kept.insert(key.question, Remembered { stamp: key.stamp, reply: reply.clone() });
        while takes_too_much_disk(&kept)
            && let Some(oldest) = kept.values().position(|remembered| remembered.reply.is_on_disk())
        {
            kept.shift_remove_index(oldest);
        }
    }

    pub fn give_up_disk_space(&self) {
        self.by_question.lock().retain(|_, remembered| !remembered.reply.is_on_disk());
    }

    /// Those who ask the same at the same time wait for one reply, and `making` is dropped for all but the first.
    pub fn share(&self, key: ReplyKey, making: ReplyFuture) -> Shared<ReplyFuture> {
        let mut under_way = self.under_way.lock();
        if let Some(shared) = under_way.get(&key).and_then(WeakShared::upgrade) {
            return shared;
        }
        under_way.retain(|_, other| other.upgrade().is_some());
        let shared = making.shared();
        under_way.extend(shared.downgrade().map(|weak| (key, weak)));
        shared
    }
}

fn takes_too_much_disk(kept: &IndexMap<blake3::Hash, Remembered>) -> bool {
    let on_disk = kept.values().map(|remembered| &remembered.reply).filter(|reply| reply.is_on_disk());
    let lengths: Vec<u64> = on_disk.map(Spool::length).collect();
    lengths.len() > MOST_ON_DISK || (lengths.len() > 1 && lengths.iter().sum::<u64>() > MOST_BYTES_ON_DISK)
}
