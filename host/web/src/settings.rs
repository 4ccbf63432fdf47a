//! `tools.web.search` and `tools.web.fetch`.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use openclaw_config::Schema;
use schemars::JsonSchema;
use serde::Deserialize;

pub const SEARCH: &str = "tools.web.search";
pub const FETCH: &str = "tools.web.fetch";

const USUAL_CHARS: usize = 50_000;

pub fn describe(schema: &mut Schema) {
    schema.add::<SearchSettings>(&[SEARCH]);
    schema.add::<FetchSettings>(&[FETCH]);
    schema.restrict(&["tools.web.search.enabled", "tools.web.fetch.enabled"]);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SearchSettings {
    /// False turns web_search off.
    pub enabled: Option<bool>,
    /// The engine to use. If unset, the first that has its key.
    pub provider: Option<String>,
    /// The engines to try, in order, when one is over its quota. If unset, all that have their keys.
    #[schemars(extend("x-own" = true))]
    pub fallbacks: Option<Vec<String>>,
    /// How many results a search gives unless it asks for another number. The default is 5.
    pub max_results: Option<NonZeroU32>,
    /// How long one engine may take.
    pub timeout_seconds: Option<Seconds>,
    /// How long results are reused. The default is 15, and 0 turns the cache off.
    pub cache_ttl_minutes: Option<Minutes>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FetchSettings {
    /// False turns web_fetch off.
    pub enabled: Option<bool>,
    /// The service that is asked for a page which cannot be read directly. If unset, the first that has its key.
    pub provider: Option<String>,
    /// How much text a fetch gives unless it asks for another amount. The default is 50,000.
    max_chars: Option<NonZeroUsize>,
    /// The most that a fetch can ask for. The default is 50,000, or `maxChars` if that is more.
    max_chars_cap: Option<NonZeroUsize>,
    /// How long a download may take.
    pub timeout_seconds: Option<Seconds>,
    /// How long pages are reused. The default is 15, and 0 turns the cache off.
    pub cache_ttl_minutes: Option<Minutes>,
    // The plugin reads the next five. They are here to be checked and described.
    /// False keeps the whole page, not only its main text, and asks the `provider` first.
    readability: Option<bool>,
    /// Where a download is cut, once unpacked: 32,000 to 10,000,000. The default is 2,000,000, or the most for a PDF.
    max_response_bytes: Option<u32>,
    /// The default is 3, and the most is 10.
    max_redirects: Option<u32>,
    user_agent: Option<String>,
    /// Sent to every site that the agent fetches.
    headers: BTreeMap<String, String>,
    #[schemars(skip)]
    ssrf_policy: SsrfPolicy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SsrfPolicy {
    allowed_hostnames: Vec<String>,
}

impl FetchSettings {
    /// Whether the operator has named `host` as one of their own.
    pub fn opens(&self, host: &str) -> bool {
        let same = |name: &String| name.trim().trim_end_matches('.').eq_ignore_ascii_case(host.trim_end_matches('.'));
        self.ssrf_policy.allowed_hostnames.iter().any(same)
    }

    /// How many characters to give a call that asks for `wanted`.
    pub fn chars(&self, wanted: Option<usize>) -> usize {
        let usual = self.max_chars.map_or(USUAL_CHARS, usize::from);
        wanted.unwrap_or(usual).min(self.max_chars_cap.map_or(usual.max(USUAL_CHARS), usize::from))
    }
}

/// What an engine or a reader has in its plugin's config. Each of these wins over the tool's own setting.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceSettings {
    pub enabled: Option<bool>,
    pub timeout_seconds: Option<Seconds>,
    pub cache_ttl_minutes: Option<Minutes>,
    pub interval_ms: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(with = "f64")]
pub struct Seconds(pub Duration);

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(with = "f64")]
pub struct Minutes(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let fits = seconds > 0.0 && seconds <= 86_400.0;
        fits.then(|| Self(Duration::from_secs_f64(seconds))).ok_or("must be above 0 and at most 86400")
    }
}

impl TryFrom<f64> for Minutes {
    type Error = &'static str;

    fn try_from(minutes: f64) -> Result<Self, Self::Error> {
        Duration::try_from_secs_f64(minutes * 60.0).map(Self).map_err(|_| "must be 0 or more minutes")
    }
}

impl Default for Minutes {
    fn default() -> Self {
        Self(Duration::from_mins(15))
    }
}
