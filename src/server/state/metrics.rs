//! The counts that `/metrics` gives to Prometheus.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use axum::http::StatusCode;
use prometheus_client::encoding::{prometheus_text, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::client::pool::Pool;

const SECONDS_BUCKETS: [f64; 8] = [0.001, 0.01, 0.1, 1.0, 5.0, 20.0, 60.0, 300.0];

/// A metric for each value of `LABELS` labels.
type Labelled<M, const LABELS: usize> = Family<[(&'static str, String); LABELS], M>;

/// Both have the same series, under the same names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MetricsFormat {
    PrometheusText,
    OpenMetrics,
}

impl MetricsFormat {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::PrometheusText => prometheus_text::CONTENT_TYPE,
            Self::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
        }
    }
}

pub struct ServiceMetrics {
    registry: Registry,
    requests: Labelled<Counter, 2>,
    seconds: Labelled<Histogram, 1>,
    grades: Labelled<Counter, 1>,
    ratings: Counter,
    scorings: Counter,
    upstream_requests: Labelled<Counter, 1>,
    upstream_throttled: Labelled<Counter, 1>,
    pub grades_pending: Gauge,
    pub runs_active: Gauge,
    pub heavy_jobs_going: Gauge,
    pub heavy_jobs_waiting: Gauge,
}

impl ServiceMetrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("clinjudge"),
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(SECONDS_BUCKETS)),
            grades: Family::default(),
            ratings: Counter::default(),
            scorings: Counter::default(),
            upstream_requests: Family::default(),
            upstream_throttled: Family::default(),
            grades_pending: Gauge::default(),
            runs_active: Gauge::default(),
            heavy_jobs_going: Gauge::default(),
            heavy_jobs_waiting: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("http_requests", "Requests answered", metrics.requests.clone());
        registry.register("http_request_seconds", "Time to answer", metrics.seconds.clone());
        registry.register("grades", "Dialogues graded, repeats of a recent request aside", metrics.grades.clone());
        registry.register("ratings", "Ratings stored from the rating page", metrics.ratings.clone());
        registry.register("upstream_requests", "Requests sent to model endpoints", metrics.upstream_requests.clone());
        registry.register("upstream_throttled", "Those that got a 429", metrics.upstream_throttled.clone());
        registry.register("grades_pending", "Dialogues being graded", metrics.grades_pending.clone());
        registry.register("runs_active", "Runs that are going or waiting", metrics.runs_active.clone());
        registry.register("scorings", "Results and reports that had to be worked out", metrics.scorings.clone());
        registry.register("heavy_jobs_going", "Uploads, reports and exports in work", metrics.heavy_jobs_going.clone());
        registry.register("heavy_jobs_waiting", "Those that wait", metrics.heavy_jobs_waiting.clone());
        metrics
    }

    pub fn count_request(&self, route: String, status: StatusCode, seconds: f64) {
        self.seconds.get_or_create(&[("route", route.clone())]).observe(seconds);
        self.requests.get_or_create(&[("route", route), ("status", status.as_u16().to_string())]).inc();
    }

    pub fn count_grade(&self, status: &str) {
        self.grades.get_or_create(&[("status", status.to_owned())]).inc();
    }

    pub fn count_scoring(&self) {
        self.scorings.inc();
    }

    pub fn count_rating(&self) {
        self.ratings.inc();
    }

    /// The endpoints keep their own counts.
    pub fn copy_endpoint_counts(&self, pool: &Pool) {
        for endpoint in pool.endpoints() {
            // Users' stored series have the names in this form.
            let labels = [("endpoint", endpoint.name.replace(['"', '\\', '\n'], "_"))];
            self.upstream_requests.get_or_create(&labels).inner().store(endpoint.requests.load(Relaxed), Relaxed);
            self.upstream_throttled.get_or_create(&labels).inner().store(endpoint.throttled.load(Relaxed), Relaxed);
        }
    }

    pub fn as_text(&self, format: MetricsFormat) -> Result<String, fmt::Error> {
        let mut encoded = String::new();
        match format {
            MetricsFormat::PrometheusText => prometheus_text::encode(&mut encoded, &self.registry)?,
            MetricsFormat::OpenMetrics => text::encode(&mut encoded, &self.registry)?,
        }
        Ok(encoded)
    }
}
