//! The elements that an answer is made into.

pub enum Node<'a> {
    Element {
        tag: &'static str,
        children: Vec<Node<'a>>,
    },
    /// This is always a slice of the source, and comes after the slices before it.
    Text(&'a str),
    LineBreak,
}

impl<'a> Node<'a> {
    pub fn element(tag: &'static str, children: Vec<Self>) -> Self {
        Self::Element { tag, children }
    }

    /// Makes a block in which nothing is formatted.
    pub fn verbatim(lines: &[&'a str]) -> Self {
        let mut children = Vec::new();
        for line in lines {
            children.extend([Self::Text(line), Self::LineBreak]);
        }
        children.pop();
        Self::element("pre", children)
    }
}

/// A node that is made from whole lines.
pub struct Block<'a> {
    pub node: Node<'a>,
    pub line_count: usize,
}
