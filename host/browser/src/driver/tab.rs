//! One tab, and what its events have told of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{Mutex, watch};

use super::frame::{Element, Frame};
use super::logs::Logs;
use crate::cdp::{Session, text};

pub struct Tab {
    /// Such as `t1`.
    pub name: String,
    /// The browser's id for the tab, and for its main frame.
    pub target: String,
    pub session: Session,
    /// Held from aiming at an element until the input has gone, since there is one mouse and one focus.
    pub input: Mutex<()>,
    pub state: watch::Sender<TabState>,
}

#[derive(Default)]
pub struct TabState {
    /// Whether its events have been turned on.
    pub watched: bool,
    /// Whether it has answered since then.
    pub ready: bool,
    pub closed: bool,
    pub crashed: bool,

    pub navigation: Navigation,
    /// How many navigations have been asked for, and how many windows the page has opened.
    pub navigations: u64,
    pub windows: u64,
    /// The URL that the last navigation asked for, after redirects.
    pub destination: String,

    pub dialog: Option<Dialog>,
    /// The parameters with which to answer the next dialog.
    pub next_answer: Option<Value>,
    /// The event of a file chooser that has opened, and its session.
    pub chooser: Option<(Session, Value)>,
    pub dragged: Option<Value>,

    /// By frame id: the frames that have our script, and the sessions of those in other processes.
    pub frames: HashMap<String, Arc<Frame>>,
    pub sessions: HashMap<String, Session>,
    pub refs: HashMap<u32, Element>,
    pub logs: Logs,
    pub loading: HashSet<String>,
}

/// How far the main frame is from showing a new document.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Navigation {
    #[default]
    None,
    /// The page has asked for one, which may come to nothing.
    Requested,
    Started,
}

#[derive(Clone)]
pub struct Dialog {
    pub session: Session,
    pub description: String,
}

impl Dialog {
    pub fn new(session: Session, event: &Value) -> Self {
        let message = Value::from(super::logs::short(text(&event["message"])));
        Self { session, description: format!("{} {message}", text(&event["type"])) }
    }

    pub fn notice(&self) -> String {
        format!("A dialog is open: {}. Accept or dismiss it with `dialog`.", self.description)
    }
}

impl Tab {
    pub fn new(name: String, target: &str, session: Session) -> Self {
        Self { name, target: target.into(), session, input: Mutex::default(), state: watch::Sender::default() }
    }

    pub fn read<T>(&self, read: impl FnOnce(&TabState) -> T) -> T {
        read(&self.state.borrow())
    }

    pub fn change(&self, change: impl FnOnce(&mut TabState)) {
        self.state.send_modify(change);
    }

    /// Waits until `find` gives something.
    pub async fn until<T>(&self, find: impl Fn(&TabState) -> Option<T>) -> T {
        let mut changes = self.state.subscribe();
        loop {
            if let Some(found) = find(&changes.borrow_and_update()) {
                return found;
            }
            let _ = changes.changed().await;
        }
    }

    pub fn element(&self, number: u32) -> Option<Element> {
        self.read(|state| state.refs.get(&number).cloned())
    }
}

/// `12` and `e12` are the same ref. Anything else is a selector.
pub fn ref_number(text: &str) -> Option<u32> {
    let text = text.trim().trim_matches(['[', ']']).trim_start_matches('@').trim_start_matches("ref=");
    text.strip_prefix('e').unwrap_or(text).parse().ok()
}
