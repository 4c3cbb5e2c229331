//! Finds the user's own tasks, rubrics and templates.

use std::path::Path;

use crate::domain::notice::Result;
use crate::settings::assets::Assets;
use crate::settings::config::Config;

/// The bundled files, with those beside the config in their place. `None` stands for the default config.
pub fn assets_beside(config: Option<&Path>) -> Result<Assets> {
    let config = Config::load(config)?;
    Ok(Assets::new(Some(config.folder())))
}
