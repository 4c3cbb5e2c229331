//! Masks a whole plan.

use std::sync::Arc;

use parking_lot::Mutex;

use super::guard::CaseMaskers;
use super::labels::LabelMasker;
use super::rated_examples;
use super::search::{Treatment, search};
use crate::domain::notice::{Result, ensure, kinds};
use crate::domain::plan::Plan;
use crate::domain::privacy::{IdentifierCounts, Masking, TextPart};
use crate::domain::run_kind::RunKind;
use crate::domain::task::Parser;
use crate::settings::config::Config;
use crate::store::json_lines::hash_of_lines;
use crate::text::digest;
use crate::text::identifiers::{self, KnownIdentifiers, Masker};

const CHECKSUM_DIGITS: usize = 4;

pub struct MaskedPlan {
    pub maskers: CaseMaskers,
    pub has_identifiers_as_ids: bool,
}

/// Masks all but the case ids and the slice values.
/// `notes` learns every identifier, for the texts that belong to no one case.
pub fn mask(
    plan: &mut Plan,
    listed: &Arc<KnownIdentifiers>,
    config: &Config,
    notes: &mut Masker,
) -> Result<MaskedPlan> {
    let list_checksum = checksum(listed);
    let listed = if plan.manifest.is_an_audit() { with_all_found(plan, listed) } else { listed.clone() };
    let mut masked = MaskedPlan { maskers: CaseMaskers::new(listed.clone()), has_identifiers_as_ids: false };
    let mut counts = IdentifierCounts::default();
    let mut changed_cases = Vec::new();
    search(&mut plan.cases, &mut plan.transcripts, &listed, Treatment::Mask, |searched| {
        searched.add_to(&mut counts);
        notes.learn(searched.masker.met());
        changed_cases.push(searched.position);
        masked.has_identifiers_as_ids |= searched.part_of(&searched.replacements[0]) == TextPart::Id;
        masked.maskers.by_position.insert(searched.position, Arc::new(Mutex::new(searched.masker)));
    });
    if listed.depends_on_the_case() {
        masked.maskers.add_for_the_other_cases(&plan.cases);
    }
    search(&mut plan.examples, &mut [], &listed, Treatment::Mask, |searched| {
        searched.add_to(&mut counts);
        notes.learn(searched.masker.met());
        masked.has_identifiers_as_ids |= searched.part_of(&searched.replacements[0]) == TextPart::Id;
    });
    rated_examples::search(&mut plan.manifest, &listed, Treatment::Mask, |searched| {
        searched.add_to(&mut counts);
        notes.learn(searched.masker.met());
    });
    check_no_offsets_move(plan, &changed_cases)?;

    let mut labels = LabelMasker::new(notes);
    for case in plan.cases.iter_mut().chain(&mut plan.examples) {
        labels.mask_case(case);
    }
    let manifest = &mut plan.manifest;
    for source in &mut manifest.sources {
        labels.mask("", &mut source.name);
    }
    if manifest.kind == RunKind::Supplied {
        // Answers whose rows name no model go by the name of their file.
        for name in manifest.candidates.iter_mut().filter(|name| !config.knows(name)) {
            labels.mask("", name);
        }
    }
    manifest.privacy.masking = Some(Masking { version: identifiers::VERSION, list_checksum, replaces_ids: false });
    manifest.privacy.found = Some(counts);
    Ok(masked)
}

/// The hashes have to be those of what is stored.
pub fn hash_again(plan: &mut Plan) {
    plan.manifest.cases_hash = hash_of_lines(&plan.cases);
    plan.manifest.answers_hash = hash_of_lines(&plan.transcripts);
    plan.manifest.examples_hash = hash_of_lines(&plan.examples);
    if plan.manifest.slices_hash.is_some() {
        plan.manifest.slices_hash = Some(hash_of_lines(&plan.slice_values()));
    }
    if plan.manifest.passages_hash.is_some() {
        plan.manifest.passages_hash = Some(hash_of_lines(&plan.supplied_passages()));
    }
}

fn checksum(listed: &KnownIdentifiers) -> Option<String> {
    if listed.is_empty() {
        return None;
    }
    Some(digest::of_json(&listed.sorted_keys())[..CHECKSUM_DIGITS].to_owned())
}

/// An audit passes one case's reference off as an answer to another, where nothing may give its names away.
fn with_all_found(plan: &mut Plan, listed: &Arc<KnownIdentifiers>) -> Arc<KnownIdentifiers> {
    let mut all = KnownIdentifiers::clone(listed);
    search(&mut plan.cases, &mut plan.transcripts, listed, Treatment::LeaveAsItIs, |searched| {
        all.extend(searched.masker.met());
    });
    Arc::new(all)
}

fn check_no_offsets_move(plan: &Plan, changed_cases: &[usize]) -> Result<()> {
    for case in changed_cases.iter().map(|&position| &plan.cases[position]) {
        let task = &plan.manifest.tasks[case.task].task;
        let has_offsets = task.parser().is_some_and(Parser::gives_instances)
            && case.key.as_ref().is_some_and(|key| key.row.is_some());
        ensure!(!has_offsets, MaskingRefusal::MovesOffsets { task: task.name.clone(), id: case.id.clone() });
    }
    Ok(())
}

kinds! {
    enum MaskingRefusal {
        MovesOffsets { task: String, id: String } => {
            settings: [MaskIdentifiers],
            en: "{task} is scored against places in its texts, which {MaskIdentifiers} would move in case {id}; take \
                 the identifiers out of the data and its key, or run it unmasked",
            zh: "{task} 按文本中的位置评分，而 {MaskIdentifiers} 会改变病例 {id} 中的位置；请先从数据和答案中去掉身份信息，或不遮蔽直接评测",
        }
    }
}
