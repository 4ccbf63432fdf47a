//! `openclaw approvals`.

use std::collections::VecDeque;

use anyhow::{Result, bail, ensure};
use openclaw_api::Approval;
use openclaw_config::Config;
use openclaw_exec::{Entry, Gate, Proposal};
use openclaw_gateway::{Client, Incoming, Role};
use serde_json::{Value, json};

use crate::app::{choose_agent, load_config};
use crate::link::{block_on, connect, require_gateway};
use crate::{output, prompt};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The agent, if not the default one
    #[arg(long, global = true)]
    agent: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the requests that are waiting, the policy in force and the allowlist
    List {
        #[arg(long)]
        json: bool,
    },
    /// Allow a waiting request, or add a program to the allowlist
    Allow {
        #[command(flatten)]
        subject: Subject,
        /// Also add the request's programs to the allowlist
        #[arg(long, conflicts_with = "program")]
        always: bool,
        /// A regular expression that the program's arguments, joined by spaces, must match
        #[arg(long, value_name = "REGEX", conflicts_with = "id", allow_hyphen_values = true)]
        args: Option<String>,
    },
    /// Deny a waiting request, or take a program off the allowlist
    Deny(Subject),
    /// Say whether a command would run on the host in this folder, without running it
    Check {
        #[arg(long)]
        json: bool,
        /// The command as one argument, or as its words
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// Stay connected to the gateway, and ask here about each request
    Watch,
    /// Accept that the approvals in OpenClaw's database are not read, so that commands stop asking
    Confirm,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Subject {
    /// The id of a waiting request, or its start
    id: Option<String>,
    /// A program's name, or a glob for its path
    #[arg(long, value_name = "PATTERN")]
    program: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let config = load_config()?;
    let agent = choose_agent(&config, args.agent.as_deref())?;
    let gate = Gate::load(&config, agent)?;
    match args.command {
        Command::List { json } => list(&config, &gate, agent, json),
        Command::Allow { subject: Subject { program: Some(pattern), .. }, args, .. } => {
            add(&gate, agent, Entry { pattern: absolute(&pattern)?, arg_pattern: args })
        }
        Command::Allow { subject, always: true, .. } => answer(&config, subject, Approval::AllowAlways),
        Command::Allow { subject, .. } => answer(&config, subject, Approval::AllowOnce),
        Command::Deny(Subject { program: Some(pattern), .. }) => remove(&gate, agent, &pattern),
        Command::Deny(subject) => answer(&config, subject, Approval::Deny),
        Command::Check { json, command } => check(&gate, &command, json),
        Command::Watch => block_on(watch(&config)),
        Command::Confirm => {
            gate.file().confirm()?;
            note!("Commands on the host now follow the config and {}.", gate.file().path().display());
            Ok(())
        }
    }
}

fn list(config: &Config, gate: &Gate, agent: &str, json: bool) -> Result<()> {
    let (file, (security, ask)) = (gate.file(), gate.policy()?);
    let allowlist = file.read(agent)?.allowlist;
    let waiting = block_on(async {
        match connect(config, Role::Script).await? {
            Some(mut client) => pending(&mut client).await,
            None => Ok(Vec::new()),
        }
    })?;
    if json {
        return output::json(&json!({
            "agent": agent, "security": security.value, "ask": ask.value, "file": file.path().to_string_lossy(),
            "needsConfirming": file.needs_confirming(), "allowlist": allowlist, "pending": waiting,
        }));
    }
    say!("security: {} ({})\nask: {} ({})", security.value, security.source, ask.value, ask.source);
    if file.needs_confirming() {
        say!("Every command asks until `openclaw approvals confirm`, because OpenClaw's database is not read.");
    }
    say!("\nAllowlist of {agent} in {}:{}", file.path().display(), if allowlist.is_empty() { " empty" } else { "" });
    if !allowlist.is_empty() {
        let arguments = |entry: &Entry| entry.arg_pattern.clone().unwrap_or_else(|| "any".into());
        let row = |entry: &Entry| [entry.pattern.clone(), arguments(entry), entry.problem().unwrap_or_default()];
        output::table(["PROGRAM", "ARGUMENTS", ""], allowlist.iter().map(row));
    }
    if !waiting.is_empty() {
        say!("\nWaiting:");
        let row = |it: &Value| [&it["id"], &it["request"]["sessionKey"], &it["request"]["title"]].map(output::cell);
        output::table(["ID", "SESSION", "REQUEST"], waiting.iter().map(row));
    }
    Ok(())
}

/// A relative path would never match, since programs are compared by their absolute ones.
fn absolute(pattern: &str) -> Result<String> {
    let is_relative = pattern.contains('/') && !pattern.starts_with(['/', '~', '*']);
    Ok(if is_relative { std::path::absolute(pattern)?.to_string_lossy().into() } else { pattern.into() })
}

fn add(gate: &Gate, agent: &str, entry: Entry) -> Result<()> {
    if let Some(problem) = entry.problem() {
        bail!("nothing was added: {problem}");
    }
    gate.file().add(agent, std::slice::from_ref(&entry))?;
    note!("Added {} to the allowlist of {agent} in {}", entry.pattern, gate.file().path().display());
    Ok(())
}

fn remove(gate: &Gate, agent: &str, pattern: &str) -> Result<()> {
    let removed = gate.file().remove(agent, &absolute(pattern)?)?;
    ensure!(removed, "{agent} has no entry of its own for `{pattern}`; `openclaw approvals list` shows the patterns");
    note!("Removed {pattern} from the allowlist of {agent}");
    Ok(())
}

fn check(gate: &Gate, words: &[String], json: bool) -> Result<()> {
    let command = match words {
        [whole] => whole.clone(),
        words => words.iter().map(|word| openclaw_api::text::shell_word(word)).collect::<Vec<_>>().join(" "),
    };
    let verdict = gate.decide(Proposal::new(&command, &std::env::current_dir()?))?;
    if json {
        return output::json(&json!({"decision": verdict.decision, "reason": verdict.reason}));
    }
    say!("{}: {}", verdict.decision, verdict.reason);
    Ok(())
}

/// The requests that are waiting, from exec and from everything else.
async fn pending(client: &mut Client) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for method in ["exec.approval.list", "plugin.approval.list"] {
        all.extend(serde_json::from_value::<Vec<Value>>(client.call(method, json!({})).await?)?);
    }
    Ok(all)
}

async fn resolve(client: &mut Client, request: &Value, response: Value) -> Result<()> {
    let method = format!("{}.approval.resolve", request["approvalKind"].as_str().unwrap_or("exec"));
    client.call(&method, response).await?;
    Ok(())
}

fn answer(config: &Config, subject: Subject, decision: Approval) -> Result<()> {
    let id = subject.id.unwrap_or_default();
    block_on(async {
        let mut client = require_gateway(config, Role::Script).await?;
        let mut waiting = pending(&mut client).await?;
        waiting.retain(|request| !id.is_empty() && request["id"].as_str().is_some_and(|whole| whole.starts_with(&id)));
        let [request] = &waiting[..] else {
            bail!("`{id}` is not the id of one waiting request; see `openclaw approvals list`, or add --program");
        };
        resolve(&mut client, request, json!({"id": request["id"], "decision": decision})).await?;
        let title = openclaw_api::text::one_line(request["request"]["title"].as_str().unwrap_or_default());
        note!("{}: {title}", if decision == Approval::Deny { "Denied" } else { "Allowed" });
        Ok(())
    })
}

async fn watch(config: &Config) -> Result<()> {
    ensure!(prompt::is_interactive(), "this needs a terminal to ask in; scripts can use `approvals list` and `allow`");
    let mut client = require_gateway(config, Role::Approver).await?;
    let mut queue = VecDeque::from(pending(&mut client).await?);
    note!("Waiting for requests. Ctrl-C leaves.");
    loop {
        let Some(first) = queue.front().cloned() else {
            keep_up(&mut queue, client.next().await?);
            continue;
        };
        let request = first.clone();
        let mut question = tokio::task::spawn_blocking(move || crate::question::respond(&request));
        // Events are still read meanwhile, since the gateway cuts off a client that stops reading.
        let decision = loop {
            tokio::select! {
                decision = &mut question => break decision?,
                incoming = client.next() => keep_up(&mut queue, incoming?),
            }
        };
        if queue.pop_front_if(|request| request["id"] == first["id"]).is_none() {
            note!("That request had already been answered or withdrawn.");
        } else if let Err(error) = resolve(&mut client, &first, decision).await {
            note!("error: {error}");
        }
    }
}

fn keep_up(queue: &mut VecDeque<Value>, incoming: Incoming) {
    let Incoming::Event { name, payload } = incoming else {
        return;
    };
    if name.ends_with(".approval.resolved") {
        queue.retain(|request| request["id"] != payload["id"]);
    } else if name.ends_with(".approval.requested") && queue.iter().all(|request| request["id"] != payload["id"]) {
        queue.push_back(payload);
    }
}
