//! The names under which people and their tools keep retrieved passages.

use serde_json::Value;

use crate::input::format::column::Column;

/// `context`, `references` and `sources` are not here: as often they hold a history, the right answers or file names.
pub const PASSAGES: Column = Column(&[
    "passages",
    "passage",
    "retrieved_passages",
    "contexts",
    "retrieved_contexts",
    "retrieved_context",
    "retrieval_context",
    "documents",
    "docs",
    "retrieved_documents",
    "retrieved_docs",
    "source_documents",
    "source_nodes",
    "chunks",
    "retrieved_chunks",
    "retriever_resources",
    "quotelist",
    "ctxs",
    "检索片段",
    "检索段落",
    "检索结果",
    "检索内容",
    "召回片段",
    "召回内容",
    "召回结果",
    "引用片段",
    "参考片段",
    "知识片段",
    "知识库片段",
]);

/// With a number after it, as in `context_2`, each of these is a column of one passage too.
const ONE_OF_SEVERAL: Column = Column(&["context", "chunk", "doc", "document", "片段"]);

/// The columns that [`inside`] looks into.
pub const CONTAINERS: Column = Column(&["metadata", "context", "reference"]);

/// `key` is a name in loose form. A table can have a numbered column for each passage.
pub fn is_a_column_of_passages(key: &str) -> bool {
    let without_number = key.trim_end_matches(|last: char| last.is_ascii_digit());
    if without_number.len() == key.len() {
        return PASSAGES.goes_by(key);
    }
    let name = without_number.trim_end_matches('_');
    PASSAGES.goes_by(name) || ONE_OF_SEVERAL.goes_by(name)
}

/// The passages in a column whose name alone does not say that it has any.
pub fn inside<'a>(key: &str, value: &'a Value) -> Option<&'a Value> {
    let first_entry_has = |member: &str| value[0].get(member).is_some();
    match key {
        // Dify.
        "metadata" => value.get("retriever_resources"),
        // LangChain, and then Azure OpenAI.
        "context" if first_entry_has("page_content") => Some(value),
        "context" => value.get("citations"),
        // RAGFlow, in a message and then in a reply.
        "reference" if first_entry_has("document_id") => Some(value),
        "reference" => value.get("chunks"),
        _ => None,
    }
}
