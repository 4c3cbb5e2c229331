//! Tells an address on the internet from one on a hospital's own network, without asking a name server.

use url::{Host, Url};

const PRIVATE_ENDINGS: [&str; 13] = [
    "localhost",
    "local",
    "localdomain",
    "lan",
    "internal",
    "intranet",
    "intra",
    "corp",
    "home",
    "arpa",
    "private",
    "svc",
    "test",
];

pub fn is_public(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => match name.trim_end_matches('.').rsplit_once('.') {
            Some((_, ending)) => !PRIVATE_ENDINGS.contains(&ending),
            None => false,
        },
        Some(Host::Ipv4(address)) => {
            let is_behind_a_carrier = matches!(address.octets(), [100, 64..=127, ..]);
            let is_private = address.is_private() || address.is_link_local() || is_behind_a_carrier;
            !(is_private || address.is_loopback() || address.is_unspecified())
        }
        Some(Host::Ipv6(address)) => {
            let is_private = address.is_unique_local() || address.is_unicast_link_local();
            !(is_private || address.is_loopback() || address.is_unspecified())
        }
        None => false,
    }
}
