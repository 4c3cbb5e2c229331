//! The Chinese dictionary that comes with jieba.

use std::sync::LazyLock;

use jieba_rs::Jieba;

/// Loading it takes a noticeable moment, so that waits for its first use.
pub static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);
