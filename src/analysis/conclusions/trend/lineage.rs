//! Decides which models of different runs lie on one line: those of one name, or a name with a changing number.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;

use super::timeline::Sitting;
use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::presentation::Presentation;

/// A checkpoint may come back once, as the baseline of the next. A name in more runs is a model of its own.
const MOST_RUNS_OF_A_CHECKPOINT: usize = 2;

const COMMIT_HASH: &str = r"(?-u:\b)[0-9a-f]{7,40}(?-u:\b)";
static CHANGING_PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("{COMMIT_HASH}|[0-9]+")).expect("the pattern is valid"));

pub struct Lineage<'a> {
    pub name: String,
    /// If it is, each member is of a later run than the one before.
    pub is_joined: bool,
    pub members: Vec<Member<'a>>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// The position of its run in the trend.
    pub position: usize,
    pub entrant: &'a Entrant<'a>,
}

/// The lineages are in the order in which they begin.
pub fn all_of<'a>(track: &[&Sitting<'a>], presentation: &Presentation) -> Vec<Lineage<'a>> {
    let mut by_model: IndexMap<&str, Vec<Member>> = IndexMap::new();
    for (position, sitting) in track.iter().enumerate() {
        for &entrant in &sitting.entrants {
            by_model.entry(&entrant.result.model).or_default().push(Member { position, entrant });
        }
    }

    let mut families: IndexMap<FamilyKey, Vec<Vec<Member>>> = IndexMap::new();
    for (model, members) in by_model {
        let is_a_fixture = members.len() > MOST_RUNS_OF_A_CHECKPOINT || members.len() == track.len();
        let key = match shared_name(model, presentation) {
            Some(name) => FamilyKey::NamedAlike(name),
            None if is_a_fixture => FamilyKey::Alone(model),
            None => FamilyKey::Numbered(CHANGING_PART.replace_all(model, "#").into_owned()),
        };
        families.entry(key).or_default().push(members);
    }
    families.into_values().flat_map(|family| of_family(family, presentation)).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum FamilyKey<'a> {
    /// The user gave them all this name.
    NamedAlike(&'a str),
    /// Their names are this one, but for their numbers.
    Numbered(String),
    Alone(&'a str),
}

fn shared_name<'a>(model: &str, presentation: &'a Presentation) -> Option<&'a str> {
    let name = presentation.model_names.get(model)?;
    let bearers = presentation.model_names.values().filter(|other| *other == name).count();
    (bearers > 1).then_some(name.as_str())
}

/// The family has each of its models' members. Its line takes each run's new model, where a run has just one.
fn of_family<'a>(family: Vec<Vec<Member<'a>>>, presentation: &Presentation) -> Vec<Lineage<'a>> {
    let is_the_only_new_one =
        |first: &Member| family.iter().filter(|members| members[0].position == first.position).count() == 1;
    let mut line: Vec<Member> = family.iter().map(|members| members[0]).filter(is_the_only_new_one).collect();
    if line.len() < 2 {
        return family.into_iter().map(|members| Lineage::new(members, presentation)).collect();
    }

    // A model that is run again stays on the line, unless its run has a newer one.
    let mut beside_the_line = Vec::new();
    for &member in family.iter().flatten() {
        let in_its_run = line.iter().find(|other| other.position == member.position);
        let is_alone = family.iter().flatten().filter(|other| other.position == member.position).count() == 1;
        match in_its_run {
            Some(other) if other.entrant.is_the_same_model_as(member.entrant) => {}
            None if is_alone => line.push(member),
            _ => beside_the_line.push(member),
        }
    }
    let mut lineages = vec![Lineage::new(line, presentation)];
    if !beside_the_line.is_empty() {
        lineages.push(Lineage { is_joined: false, ..Lineage::new(beside_the_line, presentation) });
    }
    lineages
}

impl<'a> Lineage<'a> {
    /// There must be a member.
    fn new(mut members: Vec<Member<'a>>, presentation: &Presentation) -> Self {
        members.sort_by_key(|member| member.position);
        let names: IndexSet<&str> =
            members.iter().map(|member| presentation.name_of_model(&member.entrant.result.model)).collect();
        let name = match names.len() {
            1 => names[0].to_owned(),
            count => format!("{} … {}", names[0], names[count - 1]),
        };
        Self { name, is_joined: true, members }
    }
}
