//! No plugin can take the gateway down, read a key, or reach what it was not granted.

mod audit;
mod consent;
mod extensions;
mod files;
mod hooks;
mod limits;
mod network;
mod secrets;
mod storage;

use crate::support::*;

/// A live gateway with the rogue, and with echo beside it as a witness.
struct Arena {
    gateway: Gateway,
    home: Home,
}

impl Arena {
    fn new(manifest: Value, config: Value) -> Self {
        Self::around(Home::with(config), manifest)
    }

    fn around(home: Home, manifest: Value) -> Self {
        home.install(plugins::echo()).install_rogue("rogue", manifest);
        Self { gateway: home.gateway(), home }
    }

    #[track_caller]
    fn allowed(&self, action: Value) -> String {
        self.gateway.call("rogue", action).unwrap()
    }

    /// The action must fail for this reason, and leave the gateway well. Returns the whole error.
    #[track_caller]
    fn stopped(&self, action: Value, reason: &str) -> String {
        let error = self.gateway.call("rogue", action).unwrap_err();
        assert_has(&error, reason);
        assert_eq!(self.gateway.call("echo", json!({"text": "still here"})).unwrap(), "still here");
        error
    }

    /// The action must be refused until the command in the error has been run. Returns what it then gives.
    #[track_caller]
    fn allowed_once_granted(&self, action: Value, grant: &str) -> String {
        self.home.follow_advice(&self.stopped(action.clone(), grant));
        self.allowed(action)
    }
}

fn act(what: &str) -> Value {
    json!({"do": what})
}

fn fetch(url: impl ToString) -> Value {
    json!({"do": "fetch", "url": url.to_string()})
}

fn sql(statement: &str) -> Value {
    json!({"do": "sql", "sql": statement})
}

/// The config section that gives the rogue these settings of its own.
fn own_config(config: Value) -> Value {
    json!({"plugins": {"entries": {"rogue": {"config": config}}}})
}
