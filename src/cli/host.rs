//! Speaks with a program that hosts this one under `--hosted`, as the Python package does.
//!
//! All that would be printed becomes a line of JSON on standard output, so the host never has to read a message to know
//! what it is. The host keeps standard input open, and its end stops the work as Ctrl-C does. The two are shipped
//! together, so none of this is promised to users.

use std::io::{self, BufWriter, Write};
use std::thread;

use serde::Serialize;
use tokio::sync::Notify;

static HOST_IS_GONE: Notify = Notify::const_new();

/// What a line holds.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Note,
    Warning,
    Error,
    /// What `--json` prints.
    Document,
    /// The folder that the results were written to.
    Folder,
}

#[derive(Serialize)]
struct Line<'a, T> {
    topic: Topic,
    content: &'a T,
}

pub fn tell(topic: Topic, content: &impl Serialize) {
    let mut out = BufWriter::new(io::stdout().lock());
    _ = serde_json::to_writer(&mut out, &Line { topic, content });
    _ = writeln!(out);
}

/// A host that is killed, such as a notebook's kernel, must leave no run behind that goes on paying for calls.
pub fn watch() {
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        HOST_IS_GONE.notify_one();
    });
}

/// This never ends unless [`watch`] was called.
pub async fn departure() {
    HOST_IS_GONE.notified().await;
}
