//! `openclaw nodes`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use openclaw_api::text::without_bom;
use openclaw_nodes::{Node, Pending, Profile, decode_snapshot};
use serde_json::{Value, json};

use crate::app::load_config;
use crate::{link, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the nodes, and say which are connected
    #[command(alias = "status")]
    List,
    /// Show one node, and the commands that it can be sent
    Describe(Named),
    /// List the requests to be paired
    Pending,
    /// Pair a node, for the commands that its request lists
    Approve { request: String },
    /// Turn a request down
    Reject { request: String },
    /// Unpair a node, cut it off, and end what it is running
    #[command(alias = "revoke")]
    Remove(Named),
    /// Send a node one command. To run a program there, call the `exec` tool
    Invoke {
        /// Its name, id or address; the default is the only one that offers the command
        #[arg(long)]
        node: Option<String>,
        #[arg(long)]
        command: String,
        #[arg(long, default_value = "{}", value_name = "JSON")]
        params: String,
        /// How long to wait, in milliseconds
        #[arg(long, value_name = "MS")]
        invoke_timeout: Option<u64>,
    },
    /// Show a page in the Control UI, or in a node's browser
    Canvas {
        #[command(subcommand)]
        action: Canvas,
        /// Its name, id or address; the default is the Control UI, or the only node
        #[arg(long, global = true)]
        node: Option<String>,
    },
}

#[derive(clap::Args)]
struct Named {
    /// Its name, id or address
    #[arg(long)]
    node: String,
}

#[derive(clap::Subcommand)]
enum Canvas {
    /// Show a page; with neither option, the one that was hidden
    Present {
        #[arg(long, alias = "target")]
        url: Option<String>,
        /// An HTML file on this machine
        #[arg(long, conflicts_with = "url")]
        file: Option<PathBuf>,
        #[arg(long)]
        width: Option<u32>,
        #[arg(long)]
        height: Option<u32>,
    },
    /// Take the page away
    Hide,
    /// Go to another address
    Navigate { url: String },
    /// Run JavaScript in the page, and print its result
    Eval { script: String },
    /// Save a picture of the page, as PNG or JPEG by the file's name
    Snapshot { file: PathBuf },
}

impl Command {
    fn request(&self) -> Result<(&'static str, Value)> {
        Ok(match self {
            Self::List => ("node.list", json!({})),
            Self::Describe(Named { node }) => ("node.describe", json!({"nodeId": node})),
            Self::Pending => ("node.pair.list", json!({})),
            Self::Approve { request } => ("node.pair.approve", json!({"requestId": request})),
            Self::Reject { request } => ("node.pair.reject", json!({"requestId": request})),
            Self::Remove(Named { node }) => ("node.pair.remove", json!({"nodeId": node})),
            Self::Invoke { node, command, params, invoke_timeout } => {
                let params: Value = serde_json::from_str(params).context("--params is not valid JSON")?;
                (
                    "node.invoke",
                    json!({"nodeId": node, "command": command, "params": params, "timeoutMs": invoke_timeout}),
                )
            }
            Self::Canvas { action, node } => {
                let (command, params) = action.request()?;
                ("node.invoke", json!({"nodeId": node, "command": command, "params": params}))
            }
        })
    }
}

impl Canvas {
    fn request(&self) -> Result<(&'static str, Value)> {
        Ok(match self {
            Self::Present { url, file, width, height } => {
                let read = |file: &PathBuf| {
                    std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
                };
                let (html, placement) =
                    (file.as_ref().map(read).transpose()?, json!({"width": width, "height": height}));
                (
                    "canvas.present",
                    json!({"url": url, "html": html.as_deref().map(without_bom), "placement": placement}),
                )
            }
            Self::Hide => ("canvas.hide", json!({})),
            Self::Navigate { url } => ("canvas.navigate", json!({"url": url})),
            Self::Eval { script } => ("canvas.eval", json!({"javaScript": script})),
            Self::Snapshot { file } => {
                let is_jpeg = file
                    .extension()
                    .is_some_and(|it| it.eq_ignore_ascii_case("jpg") || it.eq_ignore_ascii_case("jpeg"));
                ("canvas.snapshot", json!({"format": if is_jpeg { "jpeg" } else { "png" }}))
            }
        })
    }
}

pub fn run(Args { command, json }: Args) -> Result<()> {
    let (method, params) = command.request()?;
    let mut answer = link::call(&load_config()?, method, params)?;
    if let Command::Canvas { action: Canvas::Snapshot { file }, .. } = &command {
        let (_, image) = decode_snapshot(&answer["payload"]).context("the node sent no image")?;
        std::fs::write(file, image).with_context(|| format!("cannot write {}", file.display()))?;
        answer = json!({"path": file.to_string_lossy()});
    }
    if json {
        return output::json(&answer);
    }
    let name = answer["node"]["displayName"].as_str().unwrap_or_default().to_owned();
    match command {
        Command::List => list(serde_json::from_value(answer["nodes"].take())?),
        Command::Describe(_) => describe(&serde_json::from_value(answer)?),
        Command::Pending => pending(serde_json::from_value(answer["pending"].take())?),
        Command::Approve { .. } => say!("Paired {name}"),
        Command::Reject { .. } => say!("Rejected {name}"),
        Command::Remove(_) => say!("Removed {name}"),
        Command::Invoke { .. } => output::json(&answer["payload"])?,
        Command::Canvas { action: Canvas::Eval { .. }, .. } => output::json(&answer["payload"]["result"])?,
        Command::Canvas { action: Canvas::Snapshot { file }, .. } => say!("Saved {}", file.display()),
        Command::Canvas { .. } => {}
    }
    Ok(())
}

fn list(nodes: Vec<Node>) {
    if nodes.is_empty() {
        return note!("There are no nodes. Run `openclaw node run` on another machine.");
    }
    let row = |node: &Node| {
        let profile = &node.profile;
        [
            profile.display_name.clone(),
            profile.short_id().into(),
            state(node).into(),
            profile.platform.clone(),
            address(profile),
        ]
    };
    output::table(["NAME", "ID", "STATE", "PLATFORM", "ADDRESS"], nodes.iter().map(row));
}

fn describe(node: &Node) {
    let Profile { node_id, display_name, platform, commands, .. } = &node.profile;
    say!("{display_name}: {}\nId: {node_id}\nPlatform: {platform}\nAddress: {}", state(node), address(&node.profile));
    say!("Commands: {}", if commands.is_empty() { "none".into() } else { commands.join(", ") });
}

fn pending(requests: Vec<Pending>) {
    if requests.is_empty() {
        return note!("No node is waiting to be paired.");
    }
    let row = |Pending { request_id, profile, .. }: Pending| {
        [
            request_id,
            profile.display_name.clone(),
            profile.short_id().into(),
            address(&profile),
            profile.commands.join(" "),
        ]
    };
    output::table(["REQUEST", "NAME", "ID", "ADDRESS", "COMMANDS"], requests.into_iter().map(row));
    note!("\nIf the id is the one that the node printed, run `openclaw nodes approve REQUEST`.");
}

fn state(node: &Node) -> &'static str {
    match (node.paired, node.connected) {
        (false, _) => "not paired",
        (true, true) => "connected",
        (true, false) => "offline",
    }
}

fn address(profile: &Profile) -> String {
    profile.remote_ip.map(|address| address.to_string()).unwrap_or_default()
}
