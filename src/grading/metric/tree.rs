//! The edit distance between decision trees, as Text2DT defines it.

use std::collections::BTreeSet;

use crate::grading::answer::tree::Node;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TreeDistance {
    pub edits: f64,
    /// The publisher's scorer divides the edits by this size of both trees.
    pub size: f64,
}

impl TreeDistance {
    pub fn between(predicted: &[Node], gold: &[Node]) -> Self {
        let predicted = Tree::new(predicted);
        let gold = Tree::new(gold);
        let edits = subtree_edits(&predicted, ROOT, &gold, ROOT);
        Self { edits: edits as f64, size: (predicted.size() + gold.size()) as f64 }
    }
}

const ROOT: usize = 0;

struct Tree<'a> {
    nodes: &'a [Node],
    /// The positions of each node's left and right branch. A leaf has none.
    branches: Vec<Option<[usize; 2]>>,
}

/// A subtree that has no parent yet, by the position of its top node.
#[derive(Clone, Copy)]
enum Subtree {
    AwaitingBranches(usize),
    Finished(usize),
}

impl<'a> Tree<'a> {
    /// A condition takes the next two finished subtrees as its branches. One that never gets two stays a leaf.
    fn new(nodes: &'a [Node]) -> Self {
        use Subtree::{AwaitingBranches, Finished};
        let mut branches = vec![None; nodes.len()];
        let mut stack = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            match node.role.as_str() {
                "C" => stack.push(AwaitingBranches(position)),
                "D" => stack.push(Finished(position)),
                _ => continue,
            }
            while let [.., AwaitingBranches(parent), Finished(left), Finished(right)] = stack[..] {
                branches[parent] = Some([left, right]);
                stack.truncate(stack.len() - 3);
                stack.push(Finished(parent));
            }
        }
        Self { nodes, branches }
    }

    /// Counts the distinct triples, and two for each node that has any.
    fn size(&self) -> usize {
        let triples: BTreeSet<_> = self.nodes.iter().flat_map(lower_case_triples).collect();
        let filled_nodes = self.nodes.iter().filter(|node| !node.triples.is_empty()).count();
        triples.len() + 2 * filled_nodes
    }

    fn edits_to_remove_branches(&self, position: usize) -> usize {
        let Some(branches) = self.branches[position] else { return 0 };
        let nothing = Node { role: String::new(), ..Node::empty() };
        let mut edits = 0;
        for branch in branches {
            edits += node_edits(&self.nodes[branch], &nothing) + self.edits_to_remove_branches(branch);
        }
        edits
    }
}

fn lower_case_triples(node: &Node) -> BTreeSet<[String; 3]> {
    node.triples.iter().map(|triple| triple.each_ref().map(|part| part.to_lowercase())).collect()
}

fn node_edits(first: &Node, second: &Node) -> usize {
    let mut edits = lower_case_triples(first).symmetric_difference(&lower_case_triples(second)).count();
    if first.role != second.role {
        edits += 1;
    }
    if first.logical_rel != second.logical_rel {
        edits += 1;
    }
    edits
}

fn subtree_edits(predicted: &Tree, predicted_top: usize, gold: &Tree, gold_top: usize) -> usize {
    let branch_edits = match (predicted.branches[predicted_top], gold.branches[gold_top]) {
        (Some([left, right]), Some([gold_left, gold_right])) => {
            subtree_edits(predicted, left, gold, gold_left) + subtree_edits(predicted, right, gold, gold_right)
        }
        _ => predicted.edits_to_remove_branches(predicted_top) + gold.edits_to_remove_branches(gold_top),
    };
    node_edits(&predicted.nodes[predicted_top], &gold.nodes[gold_top]) + branch_edits
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a node: its role, then a letter for each triple. Several triples are joined by `and`.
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
            let distance = TreeDistance::between(&tree(predicted), &tree("Cab Cc Dd De D"));
            assert_eq!(distance, TreeDistance { edits, size }, "{predicted}");
        }
    }
}
