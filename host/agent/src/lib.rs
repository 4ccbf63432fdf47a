//! The tool dispatcher and the agent loop.
//!
//! A [`Dispatcher`] is everything that one reading of the config gives: policy, tools, hooks and models. Every tool
//! call, from anywhere, goes through [`Dispatcher::call`]. A reload swaps in a new one.
//!
//! [`Agents`] lasts as long as the process. It holds the current dispatcher, and runs each [`Turn`]: it stores the
//! message, asks the model, runs the tools that the model calls, and repeats, reporting [`Event`]s as it goes.
//! [`Approvals`] carries questions to whichever operator is listening.

mod approvals;
mod completion;
mod context;
mod dispatcher;
mod embeddings;
mod error;
mod hooks;
mod models;
mod prompt;
mod questions;
mod runs;
mod session_key;
mod settings;
mod slots;
mod summary;
mod toolbox;
mod turn;
mod workspace;

use std::sync::{Arc, Weak};
use std::time::Duration;

use arc_swap::ArcSwap;
use openclaw_api::Audit;
use openclaw_store::Store;
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

pub use crate::approvals::{ApprovalEvent, Approvals, PendingApproval};
pub use crate::dispatcher::{Dispatcher, Parts};
pub use crate::error::TurnError;
pub use crate::models::KnownModel;
pub use crate::questions::OperatorQuestion;
use crate::runs::Runs;
pub use crate::runs::{Event, EventKind, Listener, Outcome, Run, Turn};
pub use crate::session_key::SessionKey;
pub use crate::settings::{Settings, describe};
pub use crate::slots::Slots;
pub use crate::toolbox::ToolStanding;

pub struct Agents {
    dispatcher: ArcSwap<Dispatcher>,
    runs: Runs,
}

/// What lasts through reloads.
pub struct Services {
    pub store: Store,
    pub audit: Arc<dyn Audit>,
    pub approvals: Approvals,
    /// Turns, and hooks that only watch.
    tasks: TaskTracker,
    current: Mutex<Weak<Dispatcher>>,
}

impl Services {
    pub fn new(store: Store, audit: Arc<dyn Audit>) -> Arc<Self> {
        Arc::new(Self {
            store,
            audit,
            approvals: Approvals::default(),
            tasks: TaskTracker::new(),
            current: Mutex::default(),
        })
    }
}

impl Agents {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Arc<Self> {
        Arc::new(Self { dispatcher: ArcSwap::new(dispatcher), runs: Runs::default() })
    }

    pub fn dispatcher(&self) -> Arc<Dispatcher> {
        self.dispatcher.load_full()
    }

    /// Calls in progress finish with the old dispatcher. A turn changes over at its next step.
    pub fn replace(&self, dispatcher: Arc<Dispatcher>) {
        *dispatcher.services().current.lock() = Arc::downgrade(&dispatcher);
        self.dispatcher.store(dispatcher);
    }

    /// Gives turns and hooks this long to finish, then stops the turns and lets them record that.
    pub async fn drain(&self, patience: Duration) {
        let tasks = self.dispatcher().services().tasks.clone();
        tasks.close();
        if tokio::time::timeout(patience, tasks.wait()).await.is_err() {
            self.runs.abort(|_| true);
            let _ = tokio::time::timeout(Duration::from_millis(500), tasks.wait()).await;
        }
    }
}
