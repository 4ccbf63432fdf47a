//! `openclaw chat`: a conversation in the terminal.

use anyhow::Result;
use openclaw_api::text::{abridged, one_line, printable};
use openclaw_gateway::{ClientError, Incoming};
use rustyline::error::ReadlineError;
use rustyline::{DefaultEditor, ExternalPrinter};
use serde_json::{Value, json};

use super::agent::{Addressee, Until, is_unprompted, warn_if_cut_short};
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
    let config = load_config()?;
    let key = to.key(&config);
    Link::with(&config, async |link| {
        if prompt::is_interactive() {
            note!("/help lists the commands, Ctrl-C stops a reply, and Ctrl-D or /exit leaves.");
        }
        let mut editor = DefaultEditor::with_config(rustyline::Config::builder().auto_add_history(true).build())?;
        loop {
            let line;
            (editor, line) = read_line(editor, link, &key).await?;
            match line.as_deref().map(str::trim) {
                Ok("") | Err(ReadlineError::Interrupted) => {}
                Ok("/exit" | "/quit") | Err(ReadlineError::Eof) => return Ok(()),
                Ok(message) => converse(&to, link, &key, message).await?,
                Err(error) => anyhow::bail!("cannot read the terminal: {error}"),
            }
        }
    })
}

/// Meanwhile shows what the session says unasked, and drops all other events, since the gateway cuts off a client that
/// stops reading.
async fn read_line(
    mut editor: DefaultEditor,
    link: &mut Link,
    key: &str,
) -> Result<(DefaultEditor, rustyline::Result<String>)> {
    let mut printer = editor.create_external_printer().ok();
    let mut typing = tokio::task::spawn_blocking(move || {
        let line = editor.readline(if prompt::is_interactive() { "> " } else { "" });
        (editor, line)
    });
    loop {
        tokio::select! {
            typed = &mut typing => return Ok(typed?),
            // Even with the gateway gone, the editor must finish, to put the terminal back as it was.
            incoming = link.client.next() => match incoming {
                Err(_) => return Ok(typing.await?),
                Ok(Incoming::Event { name, payload }) if let Some(news) = news(&name, &payload, key) => match &mut printer {
                    Some(printer) => printer.print(format!("{}\n", printable(&news)))?,
                    None => say!("{news}"),
                },
                Ok(_) => {}
            },
        }
    }
}

fn news(event: &str, payload: &Value, key: &str) -> Option<String> {
    let request = &payload["request"];
    if event.ends_with(".requested") && request["rootSessionKey"] == key {
        let (title, id) = (one_line(request["title"].as_str()?), payload["id"].as_str()?.get(..8)?);
        let answer = if request["question"].is_object() { "YOUR ANSWER" } else { "allow-once" };
        return Some(format!("Waiting for you: {title}\n  /approve {id} {answer}, or /approve {id} deny"));
    }
    let said = payload["message"]["content"][0]["text"].as_str().filter(|_| payload["state"] == "final");
    let said = said.map(String::from).or_else(|| Some(format!("error: {}", payload["errorMessage"].as_str()?)));
    said.filter(|_| event == "chat" && is_unprompted(payload, key))
}

async fn converse(to: &Addressee, link: &mut Link, key: &str, message: &str) -> Result<()> {
    // A person gets the prompt back, to steer the subagents from. A script's next line must come after them.
    let until = if prompt::is_interactive() { Until::Reply } else { Until::Subagents };
    let mut screen = Screen::default();
    let answer = to
        .send(link, key, json!({"message": message}), until, |event| {
            screen.show(event["stream"].as_str().unwrap_or_default(), &event["data"])
        })
        .await;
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
    mid_note: bool,
}

impl Screen {
    fn show(&mut self, stream: &str, data: &Value) {
        match (stream, data["phase"].as_str()) {
            ("assistant", _) => {
                let delta = data["delta"].as_str().unwrap_or_default();
                let delta = if self.after_tool { delta.trim_start_matches('\n') } else { delta };
                if !delta.is_empty() {
                    output::text(delta);
                    *self = Self { mid_line: !delta.ends_with('\n'), after_tool: false, mid_note: false };
                }
            }
            ("note", _) => {
                let delta = data["delta"].as_str().unwrap_or_default();
                // This screen shows each call as it starts, whatever `/verbose` is.
                if self.mid_note || !delta.starts_with("· ") {
                    self.end_line();
                    output::message(delta);
                    self.mid_note = !delta.ends_with('\n');
                }
            }
            ("lifecycle", Some("end")) => self.end_line(),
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
        note!("{}", one_line(&abridged(text, SUMMARY_CHARS)));
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.mid_line) {
            output::text("\n");
        }
    }
}
