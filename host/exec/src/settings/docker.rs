//! `sandbox.docker`: what a container is made from, and its limits.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::helper::Budget;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DockerSection {
    /// It is never pulled. `openclaw sandbox setup` builds it.
    pub image: String,
    pub container_prefix: String,
    /// Where the workspace appears, besides at its path on the host.
    pub workdir: String,
    pub read_only_root: bool,
    /// Folders that are held in memory and can be written.
    pub tmpfs: Vec<String>,
    /// The Docker network. Unset, it is `none`, or `bridge` once `sandbox.network` is on.
    pub network: Option<String>,
    /// As `uid:gid`. The default is the user that runs the gateway.
    pub user: Option<String>,
    pub cap_drop: Vec<String>,
    /// Variables for every command in the container.
    pub env: BTreeMap<String, String>,
    /// Runs once in each new container.
    pub setup_command: Option<String>,
    /// Also for each command in the built-in sandbox, as `memory` is. 0 means no limit.
    pub pids_limit: i64,
    /// In bytes, or with a unit as in `512m`. 0 means no limit.
    pub memory: Size,
    /// Memory and swap together.
    pub memory_swap: Option<Size>,
    pub cpus: Option<f64>,
    pub ulimits: BTreeMap<String, Ulimit>,
    /// The path of a seccomp profile to use in place of the engine's.
    pub seccomp_profile: Option<String>,
    pub apparmor_profile: Option<String>,
    pub dns: Vec<String>,
    pub extra_hosts: Vec<String>,
    /// More folders, each as `host:container` or `host:container:ro`.
    pub binds: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Size {
    Bytes(i64),
    WithUnit(String),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Ulimit {
    Both(i64),
    Each { soft: Option<i64>, hard: Option<i64> },
}

impl Default for DockerSection {
    fn default() -> Self {
        Self {
            image: "openclaw-sandbox:bookworm-slim".into(),
            container_prefix: "openclaw-sbx-".into(),
            workdir: "/workspace".into(),
            read_only_root: true,
            tmpfs: ["/tmp", "/var/tmp", "/run"].map(String::from).into(),
            network: None,
            user: None,
            cap_drop: vec!["ALL".into()],
            env: BTreeMap::new(),
            setup_command: None,
            pids_limit: 1024,
            memory: Size::WithUnit("4g".into()),
            memory_swap: None,
            cpus: None,
            ulimits: BTreeMap::new(),
            seccomp_profile: None,
            apparmor_profile: None,
            dns: Vec::new(),
            extra_hosts: Vec::new(),
            binds: Vec::new(),
        }
    }
}

impl DockerSection {
    /// The limits hold whichever sandbox is used, since that can depend on whether an engine happens to answer.
    pub fn budget(&self) -> Budget {
        let limit = |value: i64| u64::try_from(value).ok().filter(|value| *value > 0);
        Budget { bytes: self.memory.bytes().and_then(limit), processes: limit(self.pids_limit) }
    }

    /// Gives the name of a setting that cannot be used, and why.
    pub(super) fn check(&self) -> Result<(), (&'static str, &'static str)> {
        const NOT_A_SIZE: &str = "must be a number of bytes, or a size such as 512m or 2g";
        if self.network.as_ref().is_some_and(|name| name == "host" || name.starts_with("container:")) {
            Err(("network", "would share another's network with the sandbox; use `bridge` or a network of its own"))
        } else if self.memory.bytes().is_none() {
            Err(("memory", NOT_A_SIZE))
        } else if self.memory_swap.as_ref().is_some_and(|size| size.bytes().is_none()) {
            Err(("memorySwap", NOT_A_SIZE))
        } else if !self.workdir.starts_with('/') {
            Err(("workdir", "must be an absolute path"))
        } else {
            Ok(())
        }
    }
}

impl Size {
    pub fn bytes(&self) -> Option<i64> {
        let text = match self {
            Self::Bytes(bytes) => return Some(*bytes),
            Self::WithUnit(text) => text.trim().to_lowercase(),
        };
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = text[number.len()..].trim_end_matches(['i', 'b']);
        let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit)?;
        Some((number.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32)) as i64)
    }
}
