//! How much memory this process can give to one run.

use std::sync::LazyLock;

/// This stands in where the system does not tell.
const ASSUMED_BYTES: u64 = 64 << 30;

static SPARE_BYTES: LazyLock<u64> = LazyLock::new(|| limits().into_iter().min().unwrap_or(ASSUMED_BYTES));

pub fn spare_bytes() -> u64 {
    *SPARE_BYTES
}

#[cfg(not(target_os = "linux"))]
fn limits() -> Vec<u64> {
    Vec::new()
}

#[cfg(target_os = "linux")]
fn limits() -> Vec<u64> {
    let mut limits = Vec::new();
    for bytes in linux::machines_memory().into_iter().chain(linux::control_groups_limits()) {
        limits.push(bytes / 4 * 3);
    }
    // `ulimit` also counts the addresses that the allocator and the threads set aside and never use.
    for resource in [rlimit::Resource::AS, rlimit::Resource::DATA] {
        if let Ok(bytes) = resource.get_soft()
            && bytes != rlimit::INFINITY
        {
            limits.push(bytes / 2);
        }
    }
    limits
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs;
    use std::path::Path;

    const CONTROL_GROUPS: &str = "/sys/fs/cgroup";

    pub fn machines_memory() -> Option<u64> {
        let figures = fs::read_to_string("/proc/meminfo").ok()?;
        let kibibytes_of = |label: &str| -> Option<u64> {
            let figure = figures.lines().find_map(|line| line.strip_prefix(label))?;
            figure.split_whitespace().next()?.parse().ok()
        };
        Some((kibibytes_of("MemTotal:")? + kibibytes_of("SwapTotal:").unwrap_or(0)) << 10)
    }

    /// A container or a systemd unit sets these, in either version of control groups.
    pub fn control_groups_limits() -> Vec<u64> {
        let root = Path::new(CONTROL_GROUPS);
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let own_group = memberships.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
        let mut files = vec![root.join("memory/memory.limit_in_bytes")];
        files.extend(Path::new(own_group).ancestors().map(|group| root.join(group).join("memory.max")));
        files.iter().filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).collect()
    }
}
