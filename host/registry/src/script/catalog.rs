//! Keeps the catalog's scripts registered, and registers one that is about to be installed.

use std::num::NonZero;
use std::thread;

use openclaw_api::{Capability, PluginSetup, SecretSource};
use openclaw_config::{Config, real_path};
use openclaw_policy::plugins::{Candidate, Grants, Pin, Trust};

use super::{Engine, Job, Registration, ScriptPackage, cache_folder, requested_by_config};
use crate::{Catalog, Content, LockError, Package, remove, setup};

impl Catalog {
    /// Runs the `register` of each enabled script that is stale, and blocks meanwhile.
    pub fn with_scripts_registered(self, config: &Config) -> Result<Self, LockError> {
        let jobs: Vec<&Job> = self.entries.iter().filter_map(|it| it.plugin.as_ref().ok()?.stale.as_deref()).collect();
        if jobs.is_empty() {
            return Ok(self);
        }
        let share = jobs.len().div_ceil(thread::available_parallelism().map_or(1, NonZero::get));
        let run = |jobs: &[&Job]| jobs.iter().fold(None, |failure, job| job.run().err().or(failure));
        let failure = thread::scope(|scope| {
            let workers: Vec<_> = jobs.chunks(share).map(|jobs| scope.spawn(move || run(jobs))).collect();
            workers.into_iter().filter_map(|worker| worker.join().ok()?).last()
        });
        let mut catalog = Self::load(config, self.policy, self.bundled)?;
        // A guard that could not be registered must count as broken, rather than as absent.
        for plugin in catalog.entries.iter_mut().flat_map(|entry| &mut entry.plugin).filter(|it| it.stale.is_some()) {
            let is_known = plugin.content.registration().is_some_and(|registration| registration.manifest.is_ok());
            match &failure {
                Some(problem) => plugin.setup = Err(problem.clone()),
                None if !is_known => plugin.setup = Err("it changed while it was being registered".into()),
                None => {}
            }
        }
        Ok(catalog)
    }

    /// Has each script that failed tried again, since the cause may have been a busy machine.
    pub fn forget_failures(&self, config: &Config) {
        for entry in self.entries.iter().filter(|entry| entry.problem().is_some()) {
            // If it cannot be removed, the failure is reported as before.
            let _ = remove(&Registration::file(&cache_folder(config.paths(), entry.location.as_ref())));
        }
    }

    /// Runs the `register` of a script that is not installed yet. It reads no secret but those that `pin` grants.
    pub fn register(&self, config: &Config, package: &mut Package, pin: Option<&Pin>) -> Result<(), String> {
        let Package { candidate, content: Content::Script(script) } = package else { return Ok(()) };
        let engine = self.engine.as_ref().ok_or(Engine::MISSING)?;
        check_root(config, script)?;
        candidate.also_requests = requested_by_config(config, &self.policy, candidate);
        let granted = pin.iter().filter(|pin| pin.consented).flat_map(|pin| &pin.granted).cloned().collect();
        let grants = Grants { trust: Trust::Consented, granted, ..self.policy.grants(candidate, None) };
        let setup = setup::build(config, &self.policy, candidate, engine.code.clone(), &grants, &mut Vec::new());
        let bare = || PluginSetup::bare(candidate.manifest.clone(), engine.code.clone(), candidate.digest);
        let setup = setup.unwrap_or_else(|_| PluginSetup { limits: self.policy.limits(&candidate.manifest), ..bare() });

        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
        let registration = Job::new(config, &self.policy, candidate, &setup, engine, scratch.path().into()).run()?;
        registration.manifest.iter().for_each(|manifest| candidate.manifest = manifest.clone());
        script.registration = Some(registration);
        candidate.also_requests = requested_by_config(config, &self.policy, candidate);
        Ok(())
    }

    /// Comes with a job if the script is stale.
    pub(crate) fn script_setup(
        &self,
        config: &Config,
        candidate: &Candidate,
        package: &ScriptPackage,
        grants: &Grants,
        warnings: &mut Vec<String>,
    ) -> Result<(PluginSetup, Option<Job>), String> {
        let engine = self.engine.as_ref().ok_or(Engine::MISSING)?;
        check_root(config, package)?;
        let mut setup = setup::build(config, &self.policy, candidate, engine.code.clone(), grants, warnings)?;
        let job =
            Job::new(config, &self.policy, candidate, &setup, engine, cache_folder(config.paths(), &package.root));
        let current = package.registration.as_ref().filter(|registration| job.is_answered_by(registration));
        current.map(|registration| registration.manifest.clone()).transpose()?;
        job.attach(&mut setup, package);
        warnings.extend(self.waiting_for(config, candidate, grants));
        Ok((setup, current.is_none().then_some(job)))
    }

    /// A change to its config can make a script ask for more, with no install at which to consent.
    fn waiting_for(&self, config: &Config, candidate: &Candidate, grants: &Grants) -> Option<String> {
        let (manifest, own) = (&candidate.manifest, self.policy.config_key(candidate));
        let revoked = self.lock.plugins.get(&manifest.id).map(|record| &record.pin.revoked);
        let waiting = grants.pending.iter().filter(|grant| match grant {
            _ if revoked.is_some_and(|revoked| revoked.contains(grant)) => false,
            // Any other key is unset, or has a warning of its own.
            Capability::HoldSecret(source @ SecretSource { config: Some(key), .. }) => {
                manifest.capabilities.hold_secrets.contains(source) && config.get(own.clone().extend(&**key)).is_some()
            }
            _ => true,
        });
        let names = Some(Vec::from_iter(waiting.map(Capability::to_string))).filter(|names| !names.is_empty())?;
        Some(format!(
            "it runs without {}. To allow that, run: openclaw plugins grant {}",
            names.join(", "),
            manifest.id
        ))
    }
}

/// A script may read its whole folder.
fn check_root(config: &Config, package: &ScriptPackage) -> Result<(), String> {
    let private = [config.paths().host(), config.paths().cache().into()].into_iter().chain(config.files());
    match private.map(|path| real_path(&path)).find(|path| path.starts_with(&package.root)) {
        Some(path) => {
            Err(format!("its folder holds {}, which must stay private; give it a folder of its own", path.display()))
        }
        None => Ok(()),
    }
}
