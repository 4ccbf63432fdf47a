//! A client that stays on the line while its call runs, as an editor does over MCP.

use tokio::sync::{mpsc, oneshot};

use crate::{Inquiry, Reply};

/// Past this many unread notices, more are dropped.
const WAITING_ERRANDS: usize = 256;

#[derive(Debug, Clone)]
pub struct Attendant {
    errands: mpsc::Sender<Errand>,
    /// Whether it can put a question to its user.
    pub has_user: bool,
    /// Whether it lends its own model.
    pub has_model: bool,
}

pub enum Errand {
    Notice(Notice),
    /// The answer is `None` if the user declines.
    Ask(Prompt, oneshot::Sender<Option<String>>),
    Inquire(Inquiry, oneshot::Sender<Result<Reply, String>>),
}

pub enum Notice {
    /// `level` is `debug`, `info`, `warning` or `error`.
    Log {
        plugin: String,
        level: &'static str,
        line: String,
    },
    Progress {
        done: f64,
        total: Option<f64>,
    },
}

pub struct Prompt {
    pub text: String,
    /// False if it asks only for a yes.
    pub wants_words: bool,
}

impl Attendant {
    pub fn new(has_user: bool, has_model: bool) -> (Self, mpsc::Receiver<Errand>) {
        let (errands, received) = mpsc::channel(WAITING_ERRANDS);
        (Self { errands, has_user, has_model }, received)
    }

    pub fn tell(&self, notice: Notice) {
        let _ = self.errands.try_send(Errand::Notice(notice));
    }

    /// `None` if the user declines, or the client has gone.
    pub async fn ask(&self, prompt: Prompt) -> Option<String> {
        self.send(|answer| Errand::Ask(prompt, answer)).await?
    }

    pub async fn inquire(&self, inquiry: Inquiry) -> Result<Reply, String> {
        self.send(|reply| Errand::Inquire(inquiry, reply)).await.unwrap_or(Err("the client has gone".into()))
    }

    async fn send<T>(&self, errand: impl FnOnce(oneshot::Sender<T>) -> Errand) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.errands.send(errand(answer)).await.ok()?;
        answered.await.ok()
    }
}
