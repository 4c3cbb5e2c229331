//! The edit distance between decision trees, as Text2DT defines it.

use std::collections::BTreeSet;

use crate::grading::answer::tree::Node;

type Triple = [String; 3];

struct Tree<'a> {
    nodes: &'a [Node],
    children: Vec<Option<[usize; 2]>>,
}

/// The distance, and the size that the publisher's scorer divides it by.
pub fn tree_edits(predicted: &[Node], gold: &[Node]) -> (f64, f64) {
    let (predicted, gold) = (Tree::new(predicted), Tree::new(gold));
    (distance(&predicted, &gold, 0, 0) as f64, (predicted.size() + gold.size()) as f64)
}

impl<'a> Tree<'a> {
    /// A condition takes the next two finished subtrees as its branches. One that never gets two stays a leaf.
    fn new(nodes: &'a [Node]) -> Self {
        let mut children = vec![None; nodes.len()];
        let mut open: Vec<(usize, bool)> = Vec::new();
        for (at, node) in nodes.iter().enumerate().filter(|(_, node)| matches!(&*node.role, "C" | "D")) {
            open.push((at, node.role == "D"));
            while let [.., (parent, false), (left, true), (right, true)] = open[..] {
                children[parent] = Some([left, right]);
                open.truncate(open.len() - 3);
                open.push((parent, true));
            }
        }
        Self { nodes, children }
    }

    /// Distinct triples, and two for each node that has any.
    fn size(&self) -> usize {
        let filled = self.nodes.iter().filter(|node| !node.triples.is_empty()).count();
        self.nodes.iter().flat_map(triples).collect::<BTreeSet<_>>().len() + 2 * filled
    }

    /// What it costs to remove all below a node.
    fn below(&self, at: usize) -> usize {
        let nothing = Node { role: String::new(), ..Node::empty() };
        self.children[at]
            .into_iter()
            .flatten()
            .map(|child| node_distance(&self.nodes[child], &nothing) + self.below(child))
            .sum()
    }
}

fn triples(node: &Node) -> BTreeSet<Triple> {
    node.triples.iter().map(|triple| triple.each_ref().map(|part| part.to_lowercase())).collect()
}

fn node_distance(a: &Node, b: &Node) -> usize {
    usize::from(a.role != b.role)
        + usize::from(a.logical_rel != b.logical_rel)
        + triples(a).symmetric_difference(&triples(b)).count()
}

fn distance(a: &Tree, b: &Tree, at_a: usize, at_b: usize) -> usize {
    let branches = match a.children[at_a].zip(b.children[at_b]) {
        Some((own, other)) => distance(a, b, own[0], other[0]) + distance(a, b, own[1], other[1]),
        None => a.below(at_a) + b.below(at_b),
    };
    node_distance(&a.nodes[at_a], &b.nodes[at_b]) + branches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A word for each node: its role, then a letter for each triple. Several triples are joined by `and`.
    fn tree(nodes: &str) -> Vec<Node> {
        let node = |word: &str| Node {
            role: word[..1].to_owned(),
            logical_rel: if word.len() > 2 { "and" } else { "null" }.to_owned(),
            triples: word[1..].chars().map(|object| ["s".to_owned(), "p".to_owned(), object.to_string()]).collect(),
        };
        nodes.split(' ').map(node).collect()
    }

    /// The figures are those of PromptCBLUE's `text2dt_eval_single_tree`.
    #[test]
    fn distance_and_size_are_the_publishers_for_whole_and_broken_trees() {
        for (predicted, edits, size) in [
            ("Cab Cc Dd De D", 0.0, 26.0),
            ("CAB Cc Dd De D", 0.0, 26.0),
            ("Ca Cc Dd Df Dg", 5.0, 28.0),
            ("Cab Dd D", 7.0, 20.0),
            ("D", 11.0, 13.0),
            ("Cab Cc Dd De", 7.0, 26.0),
            ("Cab Cc Dd De D Dx", 0.0, 29.0),
            ("Cab Cc Dd De Cx Dy Dz", 6.0, 35.0),
            ("Cab Qc Dd De D", 8.0, 26.0),
            ("Cab Xc Dd De D", 8.0, 26.0),
            ("Cab Cc Dd Qx De D", 0.0, 29.0),
            ("Cab Cc Dd Dd D", 2.0, 25.0),
        ] {
            assert_eq!(tree_edits(&tree(predicted), &tree("Cab Cc Dd De D")), (edits, size), "{predicted}");
        }
    }
}
