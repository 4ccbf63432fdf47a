//! The `browser` section, and what it makes of a profile's name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use openclaw_config::{Config, ConfigError, Key, Schema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Error, Result};
use crate::launch::Launch;

const OWN: &str = "openclaw";
const USER: &str = "user";

/// Where Chrome and Chromium keep their data, below the home folder.
const USER_FOLDERS: [&str; 4] = [
    ".config/google-chrome",
    ".config/chromium",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Chromium",
];

pub fn describe(schema: &mut Schema) {
    schema.add::<Settings>(&["browser"]);
    schema.add::<SandboxBrowser>(&["agents.defaults.sandbox.browser", "agents.entries.*.sandbox.browser"]);
    schema.restrict(&["browser.enabled", "browser.evaluateEnabled", "browser.ssrfPolicy"]);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// False turns the browser off.
    pub enabled: Option<bool>,
    /// False refuses to run JavaScript that a caller wrote.
    pub evaluate_enabled: Option<bool>,
    /// The profile of a call that names none. The default is `openclaw`.
    default_profile: Option<String>,
    pub ssrf_policy: SsrfPolicy,
    /// More arguments for Chromium. Those that would take it around the proxy are refused.
    extra_args: Vec<String>,
    /// Shows no window. That is always so where there is no display.
    headless: bool,
    /// The browser to run. If unset, the first Chromium or Chrome on PATH.
    executable_path: Option<String>,
    /// Never launches a browser, and only attaches to one at a profile's `cdpPort`.
    attach_only: bool,
    /// The `cdpUrl` of the profile `openclaw`.
    cdp_url: Option<String>,
    /// The `color` of profiles that have none.
    color: Option<Color>,
    pub profiles: BTreeMap<String, Profile>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Profile {
    /// `existing-session` attaches to a Chrome that the user runs.
    driver: Option<String>,
    /// Opens Chromium's debugging port on loopback, where any program on this machine can use it.
    cdp_port: Option<u16>,
    /// A browser that runs elsewhere: an http, https, ws or wss URL.
    cdp_url: Option<String>,
    /// For `existing-session`: that browser's data folder.
    user_data_dir: Option<String>,
    /// Tints the window and highlights, as in `#FF4500`.
    color: Option<Color>,
    headless: Option<bool>,
    executable_path: Option<String>,
    attach_only: Option<bool>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SsrfPolicy {
    /// Hosts that pages may reach even at a private address. Exact names or addresses.
    pub allowed_hostnames: Vec<String>,
    /// Hosts that pages may not reach. `*.example.com` is the names below that domain.
    pub blocked_hostnames: Vec<String>,
    /// Lets pages reach every private address, this machine's and a cloud's metadata service included.
    pub dangerously_allow_private_network: Option<bool>,
    /// The older name of `dangerouslyAllowPrivateNetwork`.
    pub allow_private_network: bool,
    /// Counts 198.18.0.0/15 as public, for a fake-IP proxy.
    pub allow_rfc2544_benchmark_range: bool,
    /// Counts fc00::/7 as public, for a fake-IP proxy.
    pub allow_ipv6_unique_local_range: bool,
    /// If not empty, the only hosts that pages may reach. `*.example.com` is the names below that domain.
    pub hostname_allowlist: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct SandboxBrowser {
    /// Lets a sandboxed session use the host's browser.
    allow_host_control: Option<bool>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Color(pub [u8; 3]);

impl TryFrom<String> for Color {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = Some(text.trim().trim_start_matches('#')).filter(|digits| digits.len() == 6);
        let number = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, rgb @ ..] = number.ok_or("must be a colour such as #FF4500")?.to_be_bytes();
        Ok(Self(rgb))
    }
}

impl From<Color> for String {
    fn from(Color([red, green, blue]): Color) -> Self {
        format!("#{red:02X}{green:02X}{blue:02X}")
    }
}

/// Where a profile's browser comes from.
#[derive(Serialize, Deserialize)]
pub enum Source {
    Own(Launch),
    Remote(Url),
    /// The user's own, which says in one of these folders where it listens.
    User(Vec<PathBuf>),
}

impl Settings {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let mut settings: Self = config.section("browser")?;
        let own = settings.profiles.entry(OWN.into()).or_default();
        own.cdp_url = own.cdp_url.take().or(settings.cdp_url.take());
        let user = || Profile { driver: Some("existing-session".into()), ..Profile::default() };
        settings.profiles.entry(USER.into()).or_insert_with(user);

        for url in settings.profiles.values().filter_map(|profile| Url::parse(profile.cdp_url.as_ref()?).ok()) {
            let values = url.query_pairs().filter(|(name, _)| openclaw_config::is_secret_name(name));
            values.for_each(|(_, value)| drop(config.remember_secret(&value)));
            config.remember_secret(url.password().unwrap_or_default());
        }
        Ok(settings)
    }

    /// The name as the config spells it.
    pub fn find(&self, name: Option<&str>) -> Result<&str> {
        let name = name.or(self.default_profile.as_deref()).unwrap_or(OWN).trim();
        let known = || self.profiles.keys().map(String::as_str);
        let found = known().find(|known| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known = known().collect::<Vec<_>>().join(", ");
            Error::Invalid(format!("there is no browser profile {name:?}; the profiles are {known}"))
        })?;
        if found.is_empty() || !found.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(Error::Invalid(format!("rename the profile {found:?} with letters, digits, - and _ only")));
        }
        Ok(found)
    }

    pub fn prefer(&mut self, name: &str) {
        self.profiles.entry(name.into()).or_default();
        self.default_profile = Some(name.into());
    }

    pub fn color(&self, name: &str) -> Color {
        self.profiles[name].color.or(self.color).unwrap_or(Color([0xff, 0x45, 0]))
    }

    /// Whether the profile is a browser that the user is logged in to.
    pub fn is_users(&self, name: &str) -> bool {
        self.profiles[name].driver.as_deref() == Some("existing-session")
    }

    pub fn source(&self, config: &Config, name: &str) -> Result<Source> {
        let (profile, paths, key) = (&self.profiles[name], config.paths(), Key::from("browser.profiles").join(name));
        let refuse = |error: ConfigError| Error::Failed(error.to_string());
        let wrong = |field, problem: &str| refuse(config.error(key.clone().join(field), problem));
        config.require_variables(&key).and(config.require_variables("browser.ssrfPolicy")).map_err(refuse)?;
        if !matches!(profile.driver.as_deref(), None | Some(OWN | "clawd" | "existing-session")) {
            return Err(wrong("driver", "only `openclaw` and `existing-session` are supported"));
        }

        let attach_only = profile.attach_only.unwrap_or(self.attach_only) && !self.is_users(name);
        let local = attach_only.then(|| format!("http://127.0.0.1:{}", profile.cdp_port.unwrap_or(18800)));
        if let Some(url) = profile.cdp_url.clone().or(local) {
            let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
            return url.map(Source::Remote).ok_or_else(|| wrong("cdpUrl", "must be an http, https, ws or wss URL"));
        }
        if self.is_users(name) {
            let usual = || USER_FOLDERS.map(|folder| paths.home().join(folder)).into();
            return Ok(Source::User(profile.user_data_dir.as_ref().map_or_else(usual, |it| vec![paths.resolve(it)])));
        }
        let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| config.env().get(name).is_some());
        Ok(Source::Own(Launch {
            executable: profile.executable_path.as_ref().or(self.executable_path.as_ref()).map(|it| paths.resolve(it)),
            headless: profile.headless.unwrap_or(self.headless) || cfg!(target_os = "linux") && !has_display,
            port: profile.cdp_port,
            extra_args: self.extra_args.clone(),
        }))
    }
}

/// All that a running browser was set up by. When it changes, the browser is started again.
pub fn fingerprint(config: &Config) -> String {
    serde_json::json!([env!("CARGO_PKG_VERSION"), config.get("browser"), config.get("proxy")]).to_string()
}

pub fn allows_host_control(config: &Config, agent: &str) -> bool {
    let keys = [Config::agent_key(agent).extend("sandbox.browser"), "agents.defaults.sandbox.browser".into()];
    keys.into_iter().find_map(|key| config.section::<SandboxBrowser>(key).ok()?.allow_host_control).unwrap_or(false)
}
