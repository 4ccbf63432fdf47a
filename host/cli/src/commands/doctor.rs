//! `openclaw doctor` and `openclaw plugins doctor`.

mod state;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use openclaw_api::text::{one_line, shell_word};
use openclaw_config::{Config, Key};
use openclaw_exec::{Explanation, Target};
use openclaw_gateway::Role;
use openclaw_policy::tools::Verdict;
use openclaw_sources::InstallPolicy;
use serde::Serialize;
use serde_json::json;

use super::plugins;
use crate::app::{App, Wiring, load_config, schema};
use crate::link::{block_on, connect};
use crate::output::{self, Exit};

#[derive(clap::Args)]
#[command(after_help = "It changes no setting, and exits with an error if it finds one. Warnings do not count.")]
pub struct Args {
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
pub struct Report {
    areas: Vec<&'static str>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    area: &'static str,
    level: &'static str,
    message: String,
    /// Empty if the message itself says what to do.
    remedy: String,
}

pub fn run(args: Args) -> Result<()> {
    examine(args, async |report, config, app, wiring| {
        check_config(report, config, wiring)?;
        check_policy(report, config, wiring);
        plugins::doctor::check(report, config, app, wiring).await;
        check_agents(report, config, app, wiring).await?;
        check_gateway(report, config).await;
        state::check(report, config.paths());
        Ok(())
    })
}

pub fn run_for_plugins(args: Args) -> Result<()> {
    examine(args, async |report, config, app, wiring| {
        plugins::doctor::check(report, config, app, wiring).await;
        Ok(())
    })
}

fn examine(args: Args, check: impl AsyncFnOnce(&mut Report, &Arc<Config>, &App, &Wiring) -> Result<()>) -> Result<()> {
    let mut report = Report::default();
    let checked = block_on(async {
        let config = load_config()?;
        let app = App::new(&config);
        let checked = check(&mut report, &config, &app, &app.wire(&config)?).await;
        app.close().await;
        checked
    });
    if let Err(error) = checked {
        report.begin("config");
        report.error(format!("{error:#}"), "Nothing runs until this is mended. Then run this command again");
    }
    report.show(args.json)
}

fn check_config(report: &mut Report, config: &Config, wiring: &Wiring) -> Result<()> {
    report.begin("config");
    let policy_notes = wiring.dispatcher.policy().notes(config).into_iter().map(|note| note.to_string());
    let told_elsewhere: Vec<String> = policy_notes.chain(wiring.catalog.warnings(config)).collect();
    wiring.warnings()?.into_iter().filter(|it| !told_elsewhere.contains(it)).for_each(|it| report.warn(it, ""));
    schema().check(config)?.warnings(config).for_each(|warning| report.warn(warning, ""));

    let has_secrets =
        config.secret_keys(Key::default()).iter().any(|key| config.get(key).is_some_and(|it| it.is_string()));
    for file in config.files().iter().filter(|file| has_secrets || file.ends_with(".env")) {
        let mode = |path: &Path| path.metadata().map_or(0, |found| found.permissions().mode());
        if mode(file) & 0o004 != 0 && file.ancestors().skip(1).all(|folder| mode(folder) & 0o001 != 0) {
            let remedy = format!("Run: chmod 600 {}", shell_word(&file.to_string_lossy()));
            report.warn(format!("{} may hold secrets, and every user can read it", file.display()), remedy);
        }
    }
    if let Err(problem) = wiring.dispatcher.check_model(config.default_agent()) {
        report.warn(problem, "");
    }
    Ok(())
}

fn check_policy(report: &mut Report, config: &Config, wiring: &Wiring) {
    report.begin("policy");
    wiring.dispatcher.policy().notes(config).into_iter().for_each(|note| report.warn(note, ""));
    let targets = [openclaw_sources::Target::Plugin, openclaw_sources::Target::Skill];
    if let Some(error) = targets.into_iter().find_map(|target| InstallPolicy::load(config, target).err()) {
        report.error(error, "Installs are refused until this is mended");
    }
}

async fn check_agents(report: &mut Report, config: &Arc<Config>, app: &App, wiring: &Wiring) -> Result<()> {
    let mut callers = Vec::new();
    for agent in config.agent_ids() {
        match wiring.caller(Some(agent), None) {
            Ok(caller) => callers.push(caller),
            Err(error) => {
                report.begin("config");
                report.error(error, "");
            }
        }
    }
    report.begin("sandbox");
    for caller in &callers {
        let (agent, rules) = (&caller.agent, wiring.dispatcher.rules(&caller.workspace));
        if wiring.dispatcher.policy().decide(caller, &rules, "exec").verdict() == Verdict::Deny {
            continue;
        }
        let see = format!("See: openclaw sandbox explain --agent {agent}");
        match app.exec.explain(config, caller).await {
            Ok(Explanation { target, .. }) if target != Target::Sandbox => {
                report.warn(format!("commands of {agent} run on {target}"), see)
            }
            Ok(Explanation { sandbox: Ok(_), .. }) => {}
            Ok(Explanation { sandbox: Err(problem), .. }) | Err(problem) => {
                report.error(format!("{agent} can run no command: {problem}"), see);
            }
        }
    }
    report.begin("skills");
    for problem in callers.iter().flat_map(|caller| wiring.skills.problems(&caller.agent, &caller.workspace)) {
        report.warn(problem, "");
    }
    Ok(())
}

async fn check_gateway(report: &mut Report, config: &Config) {
    let ask = async {
        let Some(mut client) = connect(config, Role::Script).await? else { return Ok(None) };
        anyhow::Ok(Some((client.call("status", json!({})).await?, client.call("reload.status", json!({})).await?)))
    };
    let Some(answers) = ask.await.transpose() else { return };
    report.begin("gateway");
    match answers {
        Err(error) => report.error(format!("it does not answer: {error:#}"), "Run: openclaw gateway restart"),
        Ok((status, reloads)) => {
            let problems = output::items(&reloads["problems"]).filter_map(|it| it.as_str());
            problems.for_each(|problem| report.warn(problem, "Mend that, and run: openclaw plugins reload"));
            for plugin in output::items(&status["plugins"]) {
                if let Some((id, problem)) = plugin["id"].as_str().zip(plugin["unhealthy"].as_str()) {
                    report.warn(format!("{id} is unhealthy: {problem}"), format!("See: openclaw plugins inspect {id}"));
                }
            }
        }
    }
}

impl Report {
    /// What is added from now on is about `area`.
    pub fn begin(&mut self, area: &'static str) {
        self.areas.retain(|begun| *begun != area);
        self.areas.push(area);
    }

    pub fn error(&mut self, message: impl ToString, remedy: impl Into<String>) {
        self.add("error", message.to_string(), remedy.into());
    }

    pub fn warn(&mut self, message: impl ToString, remedy: impl Into<String>) {
        self.add("warning", message.to_string(), remedy.into());
    }

    fn note(&mut self, message: impl ToString, remedy: &str) {
        self.add("note", message.to_string(), remedy.into());
    }

    fn add(&mut self, level: &'static str, message: String, remedy: String) {
        if !self.findings.iter().any(|finding| finding.message == message) {
            self.findings.push(Finding {
                area: self.areas.last().copied().unwrap_or_default(),
                level,
                message,
                remedy,
            });
        }
    }

    fn show(&self, json: bool) -> Result<()> {
        let ok = self.findings.iter().all(|finding| finding.level != "error");
        if json {
            output::json(&json!({"ok": ok, "checked": self.areas, "findings": self.findings}))?;
        }
        for area in self.areas.iter().filter(|_| !json) {
            let mut findings = self.findings.iter().filter(|finding| finding.area == *area).peekable();
            say!("{area}:{}", if findings.peek().is_none() { " ok" } else { "" });
            for Finding { level, message, remedy, .. } in findings {
                say!("  {level}: {}", message.lines().map(one_line).collect::<Vec<_>>().join("\n    "));
                if !remedy.is_empty() {
                    say!("    {remedy}");
                }
            }
        }
        if ok { Ok(()) } else { Err(Exit(1).into()) }
    }
}
