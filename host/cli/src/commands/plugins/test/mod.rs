//! `openclaw plugins test`: runs a plugin's [`Cases`] in the real host, in a [`Scratch`] home, with a [`Player`] in
//! place of the network.

mod cases;
mod recording;
mod scratch;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Error, Result, bail};
use openclaw_api::Content;
use serde_json::json;

use self::cases::{Case, Cases, Target};
use self::recording::{Player, Recording};
use self::scratch::Scratch;
use super::{build, find, review};
use crate::app::{App, Wiring};
use crate::link::block_on;
use crate::output::Exit;
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's folder, which is built first, or its .wasm or .ts file
    #[arg(default_value = ".")]
    plugin: PathBuf,
    /// The calls and their results; cases.json5 in the plugin's folder by default
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Use the real servers and your keys, and save the answers beside the cases
    #[arg(long)]
    record: bool,
    /// Record without being asked
    #[arg(short, long, requires = "record")]
    yes: bool,
}

pub fn run(Args { plugin, cases, record, yes }: Args) -> Result<()> {
    const NAME: &str = "cases.json5";
    let file = cases.unwrap_or_else(|| if plugin.is_file() { plugin.with_file_name(NAME) } else { plugin.join(NAME) });
    let (Cases { config, cases }, recording_file) = (Cases::read(&file)?, file.with_extension("http.json"));
    let mut recording = Recording::read(&recording_file)?;
    let scratch = Scratch::new(&build::runnable(&plugin)?, config, record)?;

    let app = App::new(&scratch.config);
    let (wiring, player) = (app.wire(&scratch.config)?, Arc::new(Player::new(record)));
    let entry = find(&wiring.catalog, &scratch.id)?;
    let Some(loaded) = entry.plugin.as_ref().ok().filter(|_| entry.is_enabled()) else {
        bail!("{} does not load with the config in {}: {}", entry.id, file.display(), entry.reason());
    };
    if record {
        review::show_list("With the real servers, it will be able to:", &loaded.grants.granted);
        prompt::confirm("Record?", yes)?;
    }
    wiring.egress.use_tape(player.clone());

    let mut failed = 0;
    block_on(async {
        for case in &cases {
            player.load(recording.of(&case.name));
            let outcome = perform(&wiring, &scratch.id, case).await;
            let (made, fault) = player.unload();
            let fault = fault.or_else(|| outcome.map_or_else(|error| Some(format!("{error:#}")), |it| case.judge(&it)));
            // A server that was down must not cost the recording that there is.
            if record && (fault.is_none() || !made.is_empty()) {
                recording.set(&case.name, made);
            }
            failed += usize::from(fault.is_some());
            match fault {
                None => say!("ok    {}", case.name),
                Some(fault) => say!("FAIL  {}\n      {}", case.name, wiring.dispatcher.redactor().text(&fault)),
            }
        }
        app.close().await;
        Ok(())
    })?;
    if record {
        recording.keep_only(|name| cases.iter().any(|case| case.name == name));
        recording.write(&recording_file, wiring.dispatcher.redactor())?;
    }
    say!("{} passed, {failed} failed", cases.len() - failed);
    if failed == 0 { Ok(()) } else { Err(Exit(1).into()) }
}

/// The text of the plugin's answer, or of its error. The outer error is that the call could not be made.
async fn perform(wiring: &Wiring, id: &str, case: &Case) -> Result<Result<String, String>> {
    let dispatcher = &wiring.dispatcher;
    let call = dispatcher.context(wiring.caller(None, None)?);
    let plugin = wiring.plugins.iter().find(|plugin| plugin.id() == id).context("a bundle has no code to test")?;
    let args = case.args.clone().unwrap_or_else(|| json!({}));
    match case.target().map_err(Error::msg)? {
        Target::Tool(name) => {
            let is_own = plugin.setup().manifest.tools.iter().any(|tool| tool.name == name);
            is_own.then_some(()).with_context(|| format!("{id} has no tool {name}"))?;
            let output = dispatcher.call(call, name, args).await;
            Ok(output.map(|output| text_of(output.content)).map_err(|error| error.to_string()))
        }
        Target::Hook(event) => {
            let hook = plugin.hooks().find(|hook| hook.spec().event.to_string() == event);
            let answer = hook.with_context(|| format!("{id} has no hook {event}"))?.fire(&call, &args).await;
            Ok(answer.map(|answer| answer.unwrap_or_default().to_string()))
        }
    }
}

fn text_of(content: Vec<Content>) -> String {
    let parts = content.into_iter().map(|part| match part {
        Content::Text { text } => text,
        Content::Image { mime_type, .. } | Content::File { mime_type, .. } => format!("[{mime_type}]"),
    });
    Vec::from_iter(parts).join("\n")
}
