//! The flags about identifiers.

use std::path::PathBuf;

use clap::Args;

use crate::input::Origin;
use crate::run::Request;

#[derive(Args)]
pub struct KnownIdentifierFlags {
    /// Names and numbers to mask wherever they stand: one on each line, or a table of them
    #[arg(long, value_name = "FILE", help_heading = "Identifiers")]
    identifiers: Option<PathBuf>,
    /// A column of the data whose values are masked wherever they stand; repeat for several
    #[arg(long = "identifier-column", value_name = "COLUMN", help_heading = "Identifiers")]
    identifier_columns: Vec<String>,
}

#[derive(Args)]
pub struct PrivacyFlags {
    /// Mask names, numbers, addresses and birth dates before anything is sent or stored
    #[arg(long, help_heading = "Identifiers")]
    mask_identifiers: bool,
    #[command(flatten)]
    known: KnownIdentifierFlags,
    /// Mask, and give the cases new ids, since theirs are record numbers
    #[arg(long, help_heading = "Identifiers")]
    replace_ids: bool,
    /// The table from new ids to old ones [default: clinjudge-case-ids.jsonl beside the config]
    #[arg(long, value_name = "FILE", help_heading = "Identifiers")]
    id_table: Option<PathBuf>,
    /// Send unmasked identifiers even to an endpoint with outside = true
    #[arg(long, help_heading = "Identifiers")]
    send_identifiers: bool,
}

impl KnownIdentifierFlags {
    pub fn add_to(&self, request: &mut Request) {
        request.privacy.list = self.identifiers.clone().map(Origin::Path);
        request.privacy.columns = self.identifier_columns.clone();
    }
}

impl PrivacyFlags {
    pub fn add_to(&self, request: &mut Request) {
        self.known.add_to(request);
        request.privacy.mask = self.mask_identifiers;
        request.privacy.replace_ids = self.replace_ids || self.id_table.is_some();
        request.privacy.id_table = self.id_table.clone();
        request.privacy.send_identifiers = self.send_identifiers;
    }
}
