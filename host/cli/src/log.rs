//! The log, on standard error. Every line passes the redactor.

use std::io::{self, Write};
use std::sync::Arc;

use openclaw_api::Redactor;
use parking_lot::RwLock;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Layer, fmt};

static REDACTOR: RwLock<Option<Arc<Redactor>>> = RwLock::new(None);

/// `OPENCLAW_LOG_LEVEL` sets how much is logged. A daemon's lines have times; a command shows only warnings.
pub fn init(daemon: bool) {
    let chosen = std::env::var("OPENCLAW_LOG_LEVEL").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("openclaw", chosen.unwrap_or(if daemon { Level::INFO } else { Level::WARN }));
    let lines = fmt::layer().with_target(false).with_writer(|| Redacting);
    let lines = if daemon { lines.boxed() } else { lines.without_time().boxed() };
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours));
}

pub fn set_redactor(redactor: Arc<Redactor>) {
    *REDACTOR.write() = Some(redactor);
}

pub fn redact(text: &str) -> String {
    REDACTOR.read().as_ref().map_or(text.into(), |redactor| redactor.text(text)).into_owned()
}

/// Gets each line in one write.
struct Redacting;

impl Write for Redacting {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        crate::output::message(&redact(&String::from_utf8_lossy(line)));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
