//! `openclaw plugins sync`: the builds, grants and revocations of a lock, on this machine.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use openclaw_api::Capability;
use openclaw_api::text::one_line;
use openclaw_config::Config;
use openclaw_policy::plugins::Pin;
use openclaw_registry::{Bundled, Lock, Record, resolve_folder};

use super::for_each;
use super::install::is_intact;
use super::review::{is_from, show_inheritance, show_list, show_obstacles, signed_by};
use super::staged::{Consent, Staged};
use crate::app::{load_catalog, load_config};
use crate::link::reload_gateway;
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// A plugins.lock.json from another machine. Without it, this machine's own is restored
    lock: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(Args { lock, consent }: Args) -> Result<()> {
    let config = load_config()?;
    let here = Lock::read(config.paths())?;
    let wanted = lock.map_or_else(|| Ok(here.clone()), |file| Lock::read_file(&file))?;
    for (id, _) in here.plugins.iter().filter(|(id, it)| it.installed.is_some() && !wanted.plugins.contains_key(*id)) {
        note!("{id} is not in that lock, and stays; to remove it, run: openclaw plugins uninstall {id}");
    }
    for_each(&wanted.plugins, "synced", |id, record| {
        let previous = here.plugins.get(id);
        let is_bundled = record.pin.location == Bundled::LOCATION;
        let is_same = |now: &Record| Pin { location: record.pin.location.clone(), ..now.pin.clone() } == record.pin;
        if previous.is_some_and(|now| is_same(now) && (is_bundled || is_intact(now))) {
            say!("{} is as the lock has it", one_line(id));
            Ok(())
        } else if is_bundled {
            sync_bundled(&config, id, record, &consent)
        } else {
            sync_installed(&config, id, record, previous, &consent)
        }
    })
}

fn sync_installed(
    config: &Config,
    id: &str,
    wanted: &Record,
    previous: Option<&Record>,
    consent: &Consent,
) -> Result<()> {
    let Record { pin, installed: Some(installed) } = wanted else {
        note!("{}", one_line(&format!("{id} is left out: it was not installed, but found at {}", wanted.pin.location)));
        return Ok(());
    };
    let mut staged = match pin.linked {
        true => Staged::link(config, pin.location.as_ref())?,
        false => Staged::fetch(config, &installed.resolved.parse()?, Some(installed))?,
    };
    let (candidate, from) = (&staged.package.candidate, staged.source.clone());
    let is_it = staged.id() == id && (pin.linked || (candidate.digest, &candidate.signer) == (pin.digest, &pin.signer));
    ensure!(is_it, "{from} no longer holds the build that the lock names, {}", pin.digest);
    staged.vet(config, consent, previous.is_some())?;

    staged.source = installed.source.parse()?;
    note!("{}, from {from}, is {}", staged.title(), signed_by(&staged.package.candidate.signer));
    if staged.source.unversioned() != from.unversioned() {
        note!("warning: its updates will come from {}", staged.source);
    }
    if !previous.is_some_and(|record| is_from(record, &from)) {
        show_inheritance(config, &load_catalog(config)?, id);
    }
    confirm(config, id, pin, previous, consent)?;
    staged.install(config, pin.clone(), previous)?;
    say!("Installed {}", staged.title());
    show_obstacles(id)
}

fn sync_bundled(config: &Config, id: &str, wanted: &Record, consent: &Consent) -> Result<()> {
    let catalog = load_catalog(config)?;
    let is_bundled = catalog.get(id).is_some_and(|entry| entry.location == Bundled::LOCATION);
    ensure!(is_bundled, "the lock has it as a bundled plugin, and here it is not one");
    note!("{id} is bundled, and gets all that it asks for unless the lock says otherwise");
    confirm(config, id, &wanted.pin, catalog.lock.plugins.get(id), consent)?;
    let record = Record { pin: wanted.pin.clone(), installed: None };
    Lock::update(config.paths(), |lock| Ok(lock.plugins.insert(id.into(), record)))?;
    say!("Set the grants of {id}");
    reload_gateway(config)
}

/// A lock may be somebody else's, so what it grants is shown like any other request.
fn confirm(config: &Config, id: &str, pin: &Pin, previous: Option<&Record>, consent: &Consent) -> Result<()> {
    for grant in &pin.granted {
        if let Capability::Read(folder) | Capability::Write(folder) = grant {
            resolve_folder(config, folder).map_err(|problem| anyhow!("the lock grants {grant}, but {problem}"))?;
        }
    }
    show_list(&format!("The lock lets {id}:"), &pin.granted);
    show_list("It may not:", &pin.revoked);
    if let Some(previous) = previous {
        show_list("warning: the lock undoes your refusal to let it:", &(&previous.pin.revoked - &pin.revoked));
    }
    prompt::confirm("Go ahead?", consent.yes)
}
