//! The Batch APIs that a run uses, and the check that they exist.

use indexmap::IndexMap;

use super::messages::BatchRefusal;
use super::patience::Patience;
use super::rates::BatchRates;
use crate::client::provider::{BatchApi, FaultKind, Misconfiguration};
use crate::client::route::{Route, Routes, endpoints_of};
use crate::domain::notice::{Result, bail};

pub struct BatchSetup {
    pub(super) rates: BatchRates,
    pub(super) routes: Routes,
    /// These go by the endpoint's name. One that is now called live has one too, for the batches of earlier starts.
    apis: IndexMap<String, BatchApi>,
}

impl BatchSetup {
    pub fn new(rates: BatchRates, routes: &Routes) -> Result<Self> {
        let mut apis = IndexMap::new();
        for endpoint in endpoints_of(routes) {
            apis.insert(endpoint.name.clone(), BatchApi::new(&endpoint.name, &endpoint.settings)?);
        }
        Ok(Self { rates, routes: routes.clone(), apis })
    }

    pub(super) fn api_of(&self, route: &Route) -> &BatchApi {
        &self.apis[&route.endpoint.name]
    }

    /// Refuses an endpoint that is to take batches and cannot list them.
    pub async fn check(&self) -> Result<()> {
        let mut batched = self.routes.clone();
        batched.retain(|model, _| self.rates.by_model.contains_key(model));
        for state in endpoints_of(&batched) {
            let api = &self.apis[&state.name];
            let Err(fault) = Patience::for_a_first_contact(&state.settings).persist(|| api.check()).await else {
                state.note_answer();
                continue;
            };
            let (endpoint, problem) = (state.name.clone(), fault.problem.without_full_stop());
            match fault.kind {
                FaultKind::Garbled | FaultKind::Rejected(_) | FaultKind::Misconfigured(Misconfiguration::Address) => {
                    bail!(BatchRefusal::NoBatchApi { endpoint, problem })
                }
                _ => bail!(BatchRefusal::CannotCheck { endpoint, problem }),
            }
        }
        Ok(())
    }
}
