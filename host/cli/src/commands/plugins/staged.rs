//! A plugin on its way in: fetched, read and vetted, and at last put to work.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use openclaw_api::Capability;
use openclaw_api::text::one_line;
use openclaw_config::Config;
use openclaw_net::{Egress, NetSettings};
use openclaw_policy::plugins::Pin;
use openclaw_registry::{Installed, Package, Record, sweep};
use openclaw_sources::{
    Downloader, Fetched, Fetcher, InstallPolicy, OnProgress, Place, PolicyError, Progress, Source, Subject, Target,
};
use serde_json::json;

use crate::app::App;
use crate::link::{block_on, reload_gateway};
use crate::prompt;

#[derive(clap::Args)]
pub struct Consent {
    /// Consent to what it asks for without being asked, except to native code
    #[arg(short, long)]
    pub yes: bool,
    /// Go ahead although security.installPolicy warns
    #[arg(long)]
    acknowledge_install_policy_warning: bool,
}

pub struct Staged {
    pub package: Package,
    /// Where updates will come from.
    pub source: Source,
    path: PathBuf,
    /// `None` for a link, which is used where it is.
    fetched: Option<Fetched>,
}

impl Staged {
    pub fn fetch(config: &Config, source: &Source) -> Result<Self> {
        let fetcher = Fetcher::new(config, Downloader::from_config(config)?);
        let fetched = with_progress(async |progress| Ok(fetcher.fetch(source, progress).await?));
        let fetched = fetched.with_context(|| format!("{source} cannot be installed"))?;
        let mut source = source.clone();
        if let Place::Path(_) = source.place {
            source.place = fetched.resolved.place.clone();
        }
        Self::read(source, fetched.path.clone(), Some(fetched))
    }

    pub fn link(path: &Path) -> Result<Self> {
        let path = path.canonicalize().with_context(|| format!("{} cannot be linked", path.display()))?;
        Self::read(Source { place: Place::Path(path.clone()), digest: None }, path, None)
    }

    fn read(source: Source, path: PathBuf, fetched: Option<Fetched>) -> Result<Self> {
        let package = Package::read(&path).map_err(|problem| anyhow!("{source} cannot be installed: {problem}"))?;
        Ok(Self { package, source, path, fetched })
    }

    pub fn id(&self) -> &str {
        &self.package.candidate.manifest.id
    }

    /// Its id and version.
    pub fn title(&self) -> String {
        one_line(format!("{} {}", self.id(), self.package.candidate.manifest.version).trim()).into()
    }

    /// Has the install policy judge it, and makes sure that this host can load it. Runs none of its code.
    pub fn vet(&self, config: &Config, consent: &Consent, is_update: bool) -> Result<()> {
        let refuse = |problem: String| anyhow!("{} cannot be installed: {problem}", self.source);
        self.fetched.iter().flat_map(|fetched| &fetched.warnings).for_each(|warning| note!("warning: {warning}"));
        self.package.check_folders(config).map_err(refuse)?;
        self.ask_policy(config, consent, is_update)?.iter().for_each(|remark| note!("Install policy: {remark}"));
        let Some(setup) = self.package.trial() else { return Ok(()) };
        let trial = App::new(config).runtime.trial(setup, &Egress::new(NetSettings::load(config)?));
        block_on(async { trial.prepare().await.map_err(|problem| refuse(format!("it {problem}"))) })
    }

    fn ask_policy(&self, config: &Config, consent: &Consent, is_update: bool) -> Result<Vec<String>> {
        let candidate = &self.package.candidate;
        let requests = Vec::from_iter(candidate.requests().iter().map(Capability::to_string));
        let content_type = if self.package.trial().is_some() { "file" } else { "bundle" };
        let details = json!({
            "pluginId": self.id(), "contentType": content_type, "version": candidate.manifest.version,
            "digest": candidate.digest, "signer": candidate.signer, "requests": requests,
        });
        let (name, version) = (self.id(), &candidate.manifest.version);
        let subject = Subject { name, version, path: &self.path, source: &self.source, is_update, details };
        let mut policy = InstallPolicy::load(config, Target::Plugin)?;
        policy.acknowledged = consent.acknowledge_install_policy_warning;
        match policy.check(&subject) {
            Err(PolicyError::Warned(notice)) if prompt::is_interactive() => {
                note!("The install policy warns: {notice}");
                prompt::confirm("Go ahead anyway?", false)?;
                policy.acknowledged = true;
                Ok(policy.check(&subject).map(|_| Vec::new())?)
            }
            verdict => Ok(verdict?),
        }
    }

    /// Puts it in the place of `previous`, in a running gateway too.
    pub fn install(&self, config: &Config, pin: Pin, previous: Option<&Record>) -> Result<()> {
        let candidate = &self.package.candidate;
        let installed = Installed {
            source: self.source.to_string(),
            resolved: self.fetched.as_ref().map_or(&self.source, |fetched| &fetched.resolved).to_string(),
            version: candidate.manifest.version.clone(),
            requested: candidate.requests(),
        };
        self.package.install(config.paths(), Pin { linked: self.fetched.is_none(), ..pin }, installed, previous)?;
        reload_gateway(config)?;
        Ok(sweep(config.paths())?)
    }
}

/// Runs a transfer, with a line for each step and, on a terminal, a bar.
pub fn with_progress<T>(work: impl AsyncFnOnce(OnProgress) -> Result<T>) -> Result<T> {
    let style = ProgressStyle::with_template("{bar:30} {bytes} of {total_bytes}, {bytes_per_sec}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let show = |progress: Progress| match progress {
        Progress::Step(step) => bar.suspend(|| note!("{}", one_line(step))),
        Progress::Bytes { done, total } => {
            bar.set_length(total.unwrap_or(done));
            bar.set_position(done);
        }
    };
    let result = block_on(work(&show));
    bar.finish_and_clear();
    result
}
