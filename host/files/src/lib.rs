//! The read, write, edit, ls and apply_patch tools.

mod settings;

use std::sync::Arc;

use openclaw_api::Tool;
use openclaw_config::{Config, ConfigError};

pub use crate::settings::{GrantedFolder, describe, granted_folders};

pub fn tools(config: &Config) -> Result<Vec<Arc<dyn Tool>>, ConfigError> {
    settings::Reach::read(config, config.default_agent())?;
    Ok(Vec::new())
}

pub fn skill_reader() -> Arc<dyn Tool> {
    todo!()
}
