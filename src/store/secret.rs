//! Names that cannot be guessed, for links and folders.

/// 128 bits from the system's generator.
pub fn secret() -> String {
    format!("{:032x}", rand::random::<u128>())
}
