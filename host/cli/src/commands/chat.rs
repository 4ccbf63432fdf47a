//! `openclaw chat`: a conversation in the terminal.

use anyhow::Result;
use openclaw_api::text::one_line;
use openclaw_gateway::ClientError;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use serde_json::Value;

use super::agent::{Addressee, warn_if_cut_short};
use crate::app::load_config;
use crate::link::Link;
use crate::{output, prompt};

const SUMMARY_CHARS: usize = 160;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    to: Addressee,
}

pub fn run(Args { to }: Args) -> Result<()> {
    Link::with(&load_config()?, async |link| {
        if prompt::is_interactive() {
            note!("/new starts afresh, Ctrl-C stops a reply, and Ctrl-D or /exit leaves.");
        }
        let mut editor = DefaultEditor::with_config(rustyline::Config::builder().auto_add_history(true).build())?;
        loop {
            let line;
            (editor, line) = read_line(editor, link).await?;
            match line.as_deref().map(str::trim) {
                Ok("") | Err(ReadlineError::Interrupted) => {}
                Ok("/exit" | "/quit") | Err(ReadlineError::Eof) => return Ok(()),
                Ok("/new" | "/reset") => {
                    link.client.call("sessions.reset", to.session()).await?;
                    note!("Started a new session.");
                }
                Ok(message) => converse(&to, link, message).await?,
                Err(error) => anyhow::bail!("cannot read the terminal: {error}"),
            }
        }
    })
}

/// Meanwhile drops other sessions' events, since the gateway cuts off a client that stops reading.
async fn read_line(mut editor: DefaultEditor, link: &mut Link) -> Result<(DefaultEditor, rustyline::Result<String>)> {
    let mut typing = tokio::task::spawn_blocking(move || {
        let line = editor.readline(if prompt::is_interactive() { "> " } else { "" });
        (editor, line)
    });
    loop {
        tokio::select! {
            typed = &mut typing => return Ok(typed?),
            // Even with the gateway gone, the editor must finish, to put the terminal back as it was.
            incoming = link.client.next() => if incoming.is_err() { return Ok(typing.await?) },
        }
    }
}

async fn converse(to: &Addressee, link: &mut Link, message: &str) -> Result<()> {
    let mut screen = Screen::default();
    let answer = to.send(link, message, |stream, data| screen.show(stream, data)).await;
    screen.end_line();
    match answer {
        Ok(Some(answer)) => warn_if_cut_short(&answer),
        Ok(None) => note!("[stopped]"),
        Err(error) if matches!(error.downcast_ref(), Some(ClientError::Closed)) => return Err(error),
        Err(error) => note!("error: {error:#}"),
    }
    Ok(())
}

#[derive(Default)]
struct Screen {
    mid_line: bool,
    after_tool: bool,
}

impl Screen {
    fn show(&mut self, stream: &str, data: &Value) {
        match (stream, data["phase"].as_str()) {
            ("assistant", _) => {
                let delta = data["delta"].as_str().unwrap_or_default();
                let delta = if self.after_tool { delta.trim_start_matches('\n') } else { delta };
                if !delta.is_empty() {
                    output::text(delta);
                    *self = Self { mid_line: !delta.ends_with('\n'), after_tool: false };
                }
            }
            ("tool", Some("start")) => {
                self.aside(&format!("· {} {}", data["name"].as_str().unwrap_or_default(), data["args"]))
            }
            ("tool", _) if data["isError"] == true => {
                self.aside(&format!("  failed: {}", data["result"]["content"][0]["text"].as_str().unwrap_or_default()));
            }
            _ => {}
        }
    }

    fn aside(&mut self, text: &str) {
        self.end_line();
        self.after_tool = true;
        let short: String = text.chars().take(SUMMARY_CHARS).collect();
        note!("{}{}", one_line(&short), if short.len() < text.len() { "…" } else { "" });
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.mid_line) {
            output::text("\n");
        }
    }
}
