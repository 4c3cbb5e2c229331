//! Scores summed by case. The turns of one case are not independent, so the case is the unit of every interval.

/// The scores of one case.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cluster {
    pub sum: f64,
    pub count: f64,
}

impl Cluster {
    pub fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    pub fn add(&mut self, score: f64) {
        self.sum += score;
        self.count += 1.0;
    }
}

impl FromIterator<f64> for Cluster {
    fn from_iter<I: IntoIterator<Item = f64>>(scores: I) -> Self {
        let mut cluster = Self::default();
        for score in scores {
            cluster.add(score);
        }
        cluster
    }
}

/// Makes a cluster of each case's scores. The scores must be sorted by case.
pub fn clustered<C: PartialEq>(scores: impl Iterator<Item = (C, f64)>) -> Vec<Cluster> {
    let mut clusters: Vec<(C, Cluster)> = Vec::new();
    for (case, score) in scores {
        match clusters.last_mut() {
            Some((last_case, cluster)) if *last_case == case => cluster.add(score),
            _ => clusters.push((case, Cluster { sum: score, count: 1.0 })),
        }
    }
    clusters.into_iter().map(|(_, cluster)| cluster).collect()
}

/// The mean of all the scores, so that a case counts by its number of turns.
pub fn pooled_mean<'a>(clusters: impl IntoIterator<Item = &'a Cluster>) -> f64 {
    let mut total = Cluster::default();
    for &cluster in clusters {
        total.merge(cluster);
    }
    total.sum / total.count
}

/// The cluster-robust variance of a ratio estimator (Cochran 1977, section 9A.1).
pub fn variance_of_mean(clusters: &[Cluster], mean: f64) -> f64 {
    if clusters.len() < 2 {
        return 0.0;
    }
    let cases = clusters.len() as f64;
    let scores: f64 = clusters.iter().map(|cluster| cluster.count).sum();
    let squares: f64 = clusters.iter().map(|cluster| (cluster.sum - mean * cluster.count).powi(2)).sum();
    squares * cases / (cases - 1.0) / (scores * scores)
}
