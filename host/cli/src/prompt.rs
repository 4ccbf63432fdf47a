//! Questions to the person at the terminal.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};
use openclaw_api::Approval;
use openclaw_api::text::one_line;
use serde_json::{Value, json};

use crate::output;

pub const NO_TERMINAL: &str = "this needs your consent, and there is no terminal to ask in; add --yes to give it";

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails unless `yes` was given or the person agrees.
pub fn confirm(question: &str, yes: bool) -> Result<()> {
    if yes {
        return Ok(());
    }
    ensure!(is_interactive(), NO_TERMINAL);
    match ask(&format!("{question} [y/N] "))?.as_str() {
        "y" | "yes" => Ok(()),
        _ => bail!("cancelled; nothing was changed"),
    }
}

/// Shows the `request` of an approval event, and waits for a decision. Anything but a clear yes is a no.
pub fn approval(request: &Value) -> Approval {
    let field = |name: &str| one_line(request[name].as_str().unwrap_or_default()).into_owned();
    note!("\nApproval needed: {}\n  {}", field("title"), field("description"));
    if request["cwd"].is_string() {
        note!("  in {}", field("cwd"));
    }
    let can_remember =
        request["allowedDecisions"].as_array().is_some_and(|allowed| allowed.contains(&json!(Approval::AllowAlways)));
    // What was typed before the question appeared is no answer to it.
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
    match ask(if can_remember { "Allow? [y]es, [a]lways, [N]o: " } else { "Allow? [y]es, [N]o: " }).as_deref() {
        Ok("y" | "yes") => Approval::AllowOnce,
        Ok("a" | "always") if can_remember => Approval::AllowAlways,
        _ => Approval::Deny,
    }
}

fn ask(question: &str) -> io::Result<String> {
    output::message(question);
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_lowercase())
}
