//! `openclaw skills create`, and the commands that fetch or delete skills.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use openclaw_api::text::one_line;
use openclaw_config::Config;
use openclaw_skills::install::{Destination, Hub, Installed, Options, Reference, Update};
use openclaw_sources::Progress;
use serde_json::json;

use super::{choose_agent, show};
use crate::app::load_config;
use crate::link::block_on;
use crate::output::{self, Exit};

#[derive(clap::Args)]
struct Scope {
    /// In the folder that all agents share, instead of the workspace
    #[arg(short, long)]
    global: bool,
}

#[derive(clap::Args)]
struct Overrides {
    /// Replace the skill even if you have edited it
    #[arg(long)]
    force: bool,
    /// Take a release that ClawHub has not finished scanning, or has doubts about
    #[arg(long)]
    force_install: bool,
    /// Go ahead although security.installPolicy warns
    #[arg(long)]
    acknowledge_install_policy_warning: bool,
}

#[derive(clap::Args)]
pub struct CreateArgs {
    name: String,
    /// One line on what the skill is for. The model chooses by this
    #[arg(short, long, default_value = "Say here what this skill is for, in the words that a user would ask with")]
    description: String,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
pub struct SearchArgs {
    /// With none, what is popular now
    words: Vec<String>,
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct InstallArgs {
    /// SLUG, @OWNER/SLUG, skills-sh:OWNER/REPO/SLUG, ./FOLDER or git:REPO[@REF]
    source: String,
    /// From ClawHub: this version instead of the latest
    #[arg(long)]
    version: Option<String>,
    /// From a folder or git: the name of the folder to install in
    #[arg(long = "as", value_name = "SLUG")]
    slug: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    skill: Option<String>,
    /// Every skill that came from ClawHub
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// The skill's name or folder, or @OWNER/SLUG
    skill: String,
    /// Delete it even if you wrote or edited it
    #[arg(long, visible_alias = "yes")]
    force: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
pub struct VerifyArgs {
    skill: String,
    /// This version instead of the installed or the latest one
    #[arg(long)]
    version: Option<String>,
    /// The result is JSON anyway; this makes errors JSON too
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: Scope,
}

pub fn create(agent: Option<&str>, args: CreateArgs) -> Result<()> {
    let file = args.scope.open(agent)?.1.create(&args.name, &args.description)?;
    say!("Created {}", file.display());
    warn_if_off(agent, file.parent().unwrap_or(&file))
}

pub fn search(args: SearchArgs) -> Result<()> {
    let hub = Hub::new(&*load_config()?)?;
    let results = block_on(async { Ok(hub.search(&args.words.join(" "), args.limit.into()).await?) })?;
    if args.json {
        return output::json(&json!({"results": results}));
    }
    if results.is_empty() {
        note!("Nothing was found.");
        return Ok(());
    }
    let rows = results.into_iter().map(|found| {
        let caution = if found.scanned { "" } else { "(not scanned) " };
        [found.install_ref, found.version.unwrap_or_default(), format!("{caution}{}", show::brief(&found.summary))]
    });
    output::table(["SKILL", "VERSION", "ABOUT"], rows);
    Ok(())
}

pub fn install(agent: Option<&str>, args: InstallArgs) -> Result<()> {
    let (config, mut destination) = args.scope.open(agent)?;
    destination.acknowledge_warnings(args.overrides.acknowledge_install_policy_warning);
    let (source, slug, options) = (args.source.as_str(), args.slug.as_deref(), args.overrides.options());
    let (is_git, is_folder) =
        (source.starts_with("git:") || source.starts_with("git+"), source.starts_with(['.', '/', '~']));
    if !is_git && !is_folder {
        ensure!(slug.is_none(), "--as is for a folder or a git repository");
        let (hub, skill) = (Hub::new(&config)?, source.parse()?);
        let installed =
            block_on(async { Ok(destination.install(&hub, &skill, args.version.as_deref(), options).await?) })?;
        say!("Installed {}", release(&installed));
        return report(agent, &installed.folder, &installed.warnings);
    }
    ensure!(args.version.is_none(), "--version is for ClawHub; for git, write git:REPO@REF");
    let (folder, warnings) = if is_git {
        block_on(async { Ok(destination.clone_in(&config, source, slug, options).await?) })?
    } else {
        (destination.copy_in(&config.paths().expand_home(source), slug, options.force)?, Vec::new())
    };
    say!("Installed in {}", folder.display());
    report(agent, &folder, &warnings)
}

/// One skill that fails does not stop the others.
pub fn update(agent: Option<&str>, args: UpdateArgs) -> Result<()> {
    let (config, mut destination) = args.scope.open(agent)?;
    destination.acknowledge_warnings(args.overrides.acknowledge_install_policy_warning);
    let (hub, skills) =
        (Hub::new(&config)?, args.skill.map_or_else(|| destination.tracked(), |skill| Ok(vec![skill]))?);
    if skills.is_empty() {
        note!("No skill in {} came from ClawHub.", destination.folder().display());
    }
    let update_one = async |name: &str| -> Result<()> {
        match destination.update(&hub, &name.parse()?, args.overrides.options()).await? {
            Update::Current(version) => say!("{name} is up to date ({})", one_line(&version)),
            Update::Pinned(version) => say!("{name} is pinned at {}", one_line(&version)),
            Update::Installed { from, installed } => {
                say!("Updated from {} to {}", one_line(&from), release(&installed));
                report(agent, &installed.folder, &installed.warnings)?;
            }
        }
        Ok(())
    };
    block_on(async {
        let mut outcome = Ok(());
        for name in &skills {
            if let Err(error) = update_one(name).await {
                note!("error: {}", one_line(&format!("{name} was not updated: {error}")));
                outcome = Err(Exit(1).into());
            }
        }
        outcome
    })
}

pub fn uninstall(agent: Option<&str>, args: UninstallArgs) -> Result<()> {
    let destination = args.scope.open(agent)?.1;
    let slug = destination.slug_of(&args.skill, &show::survey(agent)?)?;
    say!("Removed {}", destination.uninstall(&slug, args.force)?.display());
    Ok(())
}

pub fn verify(agent: Option<&str>, args: VerifyArgs) -> Result<()> {
    let (config, destination) = args.scope.open(agent)?;
    let (hub, skill) = (Hub::new(&config)?, args.skill.parse::<Reference>()?);
    let verification = block_on(async { Ok(destination.verify(&hub, &skill, args.version.as_deref()).await?) })?;
    output::json(&verification.envelope)?;
    verification.mismatches.iter().for_each(|mismatch| note!("error: {skill}: {}", one_line(mismatch)));
    if verification.mismatches.is_empty() { Ok(()) } else { Err(Exit(1).into()) }
}

impl Scope {
    fn open(&self, agent: Option<&str>) -> Result<(Arc<Config>, Destination)> {
        ensure!(!(self.global && agent.is_some()), "--global is for all agents, so it takes no --agent");
        let config = load_config()?;
        let workspace = if self.global { None } else { Some(choose_agent(&config, agent)?.1) };
        let destination = Destination::new(&config, workspace.as_deref())?;
        Ok((config, destination))
    }
}

impl Overrides {
    fn options(&self) -> Options<'static> {
        fn show_step(progress: Progress) {
            if let Progress::Step(step) = progress {
                note!("{}", one_line(step));
            }
        }
        Options { force: self.force, force_install: self.force_install, progress: &show_step }
    }
}

fn release(installed: &Installed) -> String {
    one_line(&format!("{} {} in {}", installed.reference, installed.version, installed.folder.display())).into()
}

fn report(agent: Option<&str>, folder: &Path, warnings: &[String]) -> Result<()> {
    warnings.iter().for_each(|warning| note!("warning: {}", one_line(warning)));
    warn_if_off(agent, folder)
}

/// A skill that was just put in place and will not be used should not have to be found out later.
fn warn_if_off(agent: Option<&str>, folder: &Path) -> Result<()> {
    let (catalog, folder) = (show::survey(agent)?, folder.canonicalize()?);
    for skill in catalog.skills.iter().chain(&catalog.shadowed).filter(|skill| skill.folder == folder) {
        let off = skill.reason().map(|reason| format!("{} is off. {reason}", skill.name()));
        off.into_iter().chain(skill.warnings()).for_each(|warning| note!("warning: {}", one_line(&warning)));
    }
    Ok(())
}
