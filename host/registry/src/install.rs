//! Installs a component. The lock is the one thing that switches versions, so an interruption leaves the old one.

use std::path::PathBuf;

use openclaw_api::{Capability, Code, Digest, PluginSetup};
use openclaw_config::{Config, write_atomically};
use openclaw_policy::plugins::{Candidate, Origin, Pin};
use openclaw_policy::schema::Checker;

use crate::{Installed, Lock, LockError, Record, discover, resolve_folder};

/// A component that has been read and checked, and is not installed yet.
pub struct Package {
    pub candidate: Candidate,
    file: PathBuf,
    wasm: Vec<u8>,
}

impl Package {
    /// The error finishes the sentence "FILE cannot be installed: …".
    pub fn read(config: &Config, file: PathBuf) -> Result<Self, String> {
        let wasm = crate::component::read(&file).map_err(|error| error.to_string())?;
        let mut candidate = discover::candidate(&wasm, Digest::of(&wasm), Origin::Global, "")?;
        let manifest = candidate.manifest.clone();
        for tool in &manifest.tools {
            Checker::new(&tool.parameters)
                .map_err(|error| format!("the schema of its tool {} is not valid: {error}", tool.name))?;
        }
        manifest
            .config_schema
            .as_ref()
            .map(Checker::new)
            .transpose()
            .map_err(|error| format!("its configSchema is not valid: {error}"))?;
        for request in manifest.requests() {
            if let Capability::Read(folder) | Capability::Write(folder) = &request {
                resolve_folder(config, folder).map_err(|problem| format!("it asks for {request}, but {problem}"))?;
            }
        }
        candidate.location = format!("{}-{}.wasm", manifest.id, &candidate.digest.hex()[..16]);
        Ok(Self { candidate, file, wasm })
    }

    /// The plugin with no grants and no config, to try before it is installed.
    pub fn trial(&self) -> PluginSetup {
        PluginSetup::bare(self.candidate.manifest.clone(), Code::File(self.file.clone()), self.candidate.digest)
    }

    /// Installs it with all that it asks for, and returns the record that it replaced.
    pub fn install(self, config: &Config, source: String) -> Result<Option<Record>, LockError> {
        let (paths, manifest) = (config.paths(), &self.candidate.manifest);
        let replaced = Lock::update(paths, |lock| {
            let file = paths.host().join("plugins").join(&self.candidate.location);
            let file = write_atomically(&file, &self.wasm)
                .and_then(|()| file.canonicalize())
                .map_err(|error| LockError::new(&file, error))?;
            let pin = Pin {
                location: file.to_string_lossy().into(),
                granted: manifest.requests(),
                ..Pin::new(&self.candidate)
            };
            let record = Record { pin, installed: Some(Installed { source, version: manifest.version.clone() }) };
            Ok(lock.plugins.insert(manifest.id.clone(), record))
        })?;
        if let Some(Record { pin, installed: Some(_) }) = &replaced
            && !pin.linked
            && pin.digest != self.candidate.digest
        {
            let _ = std::fs::remove_file(&pin.location);
        }
        Ok(replaced)
    }
}
