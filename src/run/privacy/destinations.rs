//! Where an unmasked run's texts go, and whether identifiers would go with them.

use std::sync::Arc;

use indexmap::IndexMap;

use super::guard::{Guard, Watch};
use super::rated_examples;
use super::search::{Searched, Treatment, search};
use crate::domain::callee::CalleeRole;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Notice, Result, kinds};
use crate::domain::plan::Plan;
use crate::domain::privacy::{Destination, IdentifierCounts, KindCount, TextPart, host_of};
use crate::domain::receivers::Receiver;
use crate::settings::config::Config;
use crate::text::identifiers::KnownIdentifiers;

const CASES_LISTED: usize = 3;

/// What stands against sending a plan as it is.
#[derive(Default)]
pub struct Objections {
    /// The config says that the endpoint is outside.
    pub refusal: Option<Notice>,
    /// Only its address does.
    pub warnings: Vec<Notice>,
}

/// What one endpoint that is or may be outside would be sent.
struct Exposure {
    destination: Destination,
    parts: Vec<TextPart>,
    counts: IdentifierCounts,
    first_cases: Vec<String>,
}

pub fn of_the_models(manifest: &Manifest, config: &Config) -> Result<IndexMap<String, Destination>> {
    let mut destinations = IndexMap::new();
    for name in manifest.models.keys() {
        let (_, endpoint) = config.endpoint_of(name)?;
        let hosts = endpoint.replicas().filter_map(|replica| host_of(replica.url().ok()?.as_str())).collect();
        let proxy = endpoint.proxy.as_deref().and_then(host_of);
        destinations.insert(name.clone(), Destination { hosts, proxy, outside: endpoint.outside });
    }
    Ok(destinations)
}

/// By the name of the endpoint.
fn exposures(manifest: &Manifest, config: &Config) -> Result<IndexMap<String, Exposure>> {
    let mut exposures = IndexMap::new();
    for Receiver { model, destination, receives, .. } in manifest.receivers() {
        let (name, endpoint) = config.endpoint_of(&model)?;
        if endpoint.outside.unwrap_or_else(|| endpoint.has_a_public_address()) {
            let nothing_yet = Exposure {
                destination,
                parts: Vec::new(),
                counts: IdentifierCounts::default(),
                first_cases: Vec::new(),
            };
            exposures.entry(name.to_owned()).or_insert(nothing_yet).parts.extend(receives);
        }
    }
    Ok(exposures)
}

pub fn any_may_be_outside(manifest: &Manifest, config: &Config) -> Result<bool> {
    Ok(!exposures(manifest, config)?.is_empty())
}

/// Searches an unmasked plan, and enters what it holds in its manifest.
pub fn search_unmasked(plan: &mut Plan, listed: &Arc<KnownIdentifiers>, config: &Config) -> Result<Objections> {
    let mut exposures = exposures(&plan.manifest, config)?;
    let mut counts = IdentifierCounts::default();
    search(&mut plan.cases, &mut plan.transcripts, listed, Treatment::LeaveAsItIs, |searched| {
        searched.add_to(&mut counts);
        exposures.values_mut().for_each(|exposure| exposure.add(&searched, None));
    });
    let mut add_an_example = |searched: Searched| {
        searched.add_to(&mut counts);
        exposures.values_mut().for_each(|exposure| exposure.add(&searched, Some(TextPart::Examples)));
    };
    search(&mut plan.examples, &mut [], listed, Treatment::LeaveAsItIs, &mut add_an_example);
    rated_examples::search(&mut plan.manifest, listed, Treatment::LeaveAsItIs, add_an_example);
    plan.manifest.privacy.found = Some(counts);

    let mut objections = Objections::default();
    for (endpoint, Exposure { destination, counts, first_cases, .. }) in exposures {
        if counts.cases == 0 {
            continue;
        }
        let what = Exposed::Identifiers { kinds: counts.listed(), cases: counts.cases, ids: Listed::all(first_cases) };
        let hosts = Listed::all(destination.hosts);
        if destination.outside == Some(true) {
            objections.refusal.get_or_insert(Exposing::Outside { what, endpoint, hosts }.into());
        } else {
            objections.warnings.push(Exposing::PublicAddress { what, endpoint, hosts }.into());
        }
    }
    Ok(objections)
}

impl Exposure {
    /// `whole` is the part that all of the case's texts count as.
    fn add(&mut self, searched: &Searched, whole: Option<TextPart>) {
        let before = self.counts.total();
        for replacement in &searched.replacements {
            if self.parts.contains(&whole.unwrap_or(searched.part_of(replacement))) {
                *self.counts.by_kind.entry(replacement.kind).or_default() += 1;
            }
        }
        if self.counts.total() > before {
            self.counts.cases += 1;
            if self.first_cases.len() < CASES_LISTED {
                self.first_cases.push(searched.id().to_owned());
            }
        }
    }
}

/// Replies are watched where they pass from an endpoint inside to one outside.
pub fn guard_of_replies(manifest: &Manifest, listed: Arc<KnownIdentifiers>) -> Guard {
    let mut inside_candidates = Vec::new();
    let mut outside_model = None;
    for Receiver { model, role, destination, .. } in manifest.receivers() {
        let is_outside = destination.outside == Some(true);
        if role == CalleeRole::Candidate && !is_outside {
            inside_candidates.push(model);
        } else if role != CalleeRole::Candidate && is_outside {
            outside_model = Some(model);
        }
    }
    match outside_model {
        Some(outside_model) => Guard::Watching(Watch { listed, inside_candidates, outside_model }),
        None => Guard::Open,
    }
}

kinds! {
    enum Exposed {
        Identifiers { kinds: Listed<KindCount>, cases: usize, ids: Listed } => {
            en: "unmasked identifiers ({kinds}) of {cases} cases, such as {ids},",
            en_if_one: (cases, "unmasked identifiers ({kinds}) of {cases} case, {ids},"),
            zh: "{cases} 个病例（如 {ids}）中未遮蔽的身份信息（{kinds}）",
        }
    }
}

kinds! {
    enum Exposing {
        Outside { what: Exposed, endpoint: String, hosts: Listed } => {
            settings: [MaskIdentifiers, SendIdentifiers],
            en: "{what} would go to {hosts}, and [endpoints.{endpoint}] has outside = true. `clinjudge scan` lists \
                 them. Use {MaskIdentifiers}, or {SendIdentifiers} if they may leave, as a public benchmark's may",
            zh: "{what}将发往 {hosts}，而 [endpoints.{endpoint}] 设置了 outside = true。可用 `clinjudge scan` 查看。\
                 请使用 {MaskIdentifiers}；如果允许外发（例如公开的基准数据），请使用 {SendIdentifiers}",
        }
        PublicAddress { what: Exposed, endpoint: String, hosts: Listed } => {
            settings: [MaskIdentifiers],
            en: "{what} go to {hosts}, which is a public address. `clinjudge scan` lists them, and {MaskIdentifiers} \
                 masks them. In [endpoints.{endpoint}], outside = true refuses such a run, and outside = false says \
                 that the server is your own",
            zh: "{what}会发往公网地址 {hosts}。可用 `clinjudge scan` 查看，用 {MaskIdentifiers} 遮蔽。\
                 在 [endpoints.{endpoint}] 中设置 outside = true 可拒绝此类评测；如果是自己的服务器，请设置 outside = false",
        }
    }
}
