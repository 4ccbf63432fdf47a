//! Granted folders, as `wasi:filesystem` preopens. wasmtime keeps every path inside its preopen.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path};

use openclaw_api::{AuditKind, Capability, Mount};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime::error::Context;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::{FsPerms, WasiCtx};

use super::Answer;
use crate::bindings::host::files;
use crate::bindings::host::types::Error;
use crate::instance::{State, Trace};
use crate::plugin::Plugin;

/// Replaces wasmtime's own preopens, so that a call which touches no file opens no folder and uses no grant.
pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    preopens::add_to_linker::<_, HasSelf<State>>(linker.allow_shadowing(true), |state| state)
}

impl preopens::Host for State {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let mut wasi = WasiCtx::builder();
        for Mount { grant, host, guest } in &self.plugin.mounts() {
            let writable = matches!(grant, Capability::Write(_));
            if writable && !host.exists() {
                std::fs::create_dir_all(host)?;
            }
            match host.canonicalize() {
                Err(_) => continue,
                // The agent can write to the workspace, and could have put a link to anywhere in the folder's place.
                Ok(real) => wasmtime::ensure!(real == *host, "{} has become a link to another folder", host.display()),
            }
            let perms = if writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
            wasi.preopened_dir(host, guest, perms).with_context(|| format!("cannot open {}", host.display()))?;
            self.plugin.audit(AuditKind::Use, guest, |record| record.under(grant));
        }
        WasiFilesystemCtxView { ctx: wasi.build().filesystem(), table: &mut self.table }.get_directories()
    }
}

impl files::Host for State {
    async fn check(&mut self, path: String, write: bool) -> Answer<()> {
        Ok(self.plugin.check_path(&self.trace, &path, write))
    }
}

impl Plugin {
    /// The granted folders, and a script's own two.
    fn mounts(&self) -> Vec<Mount> {
        let mut mounts = self.setup().mounts.clone();
        let Some(script) = self.setup().script.as_ref().filter(|_| !self.is_code_sandbox()) else { return mounts };
        // If this fails, so does the script's first use of the folder, by name.
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(self.temporary_folder());
        let own = |folder: &Path, grant: fn(String) -> Capability| {
            let guest = folder.to_str()?.to_owned();
            Some(Mount { grant: grant(guest.clone()), host: folder.canonicalize().ok()?, guest })
        };
        mounts.extend(script.root.as_deref().and_then(|root| own(root, Capability::Read)));
        mounts.extend(own(&script.data, Capability::Write));
        mounts
    }

    pub(crate) fn check_path(&self, trace: &Trace, path: &str, write: bool) -> Result<(), Error> {
        let (path, root) = (Path::new(&path[..path.floor_char_boundary(4096)]), Path::new("/"));
        if path.components().any(|component| component == Component::ParentDir) {
            let problem = format!("{} has `..` in it, which could leave the granted folders", path.display());
            return Err(Error::Denied(problem));
        }
        let allows = |mount: &Mount| {
            root.join(path).starts_with(&mount.guest) && (!write || matches!(mount.grant, Capability::Write(_)))
        };
        if self.mounts().iter().any(allows) {
            return Ok(());
        }
        let folder = path.parent().unwrap_or(path).display().to_string();
        let needs = if write { Capability::Write(folder) } else { Capability::Read(folder) };
        Err(Error::Denied(self.refuse(trace, needs, &path.to_string_lossy())))
    }
}
