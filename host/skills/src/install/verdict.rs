//! What ClawHub's scanners say of one release, and whether that lets it be installed.

use serde::Deserialize;
use serde_json::Value;

use super::{Reference, Result, refuse};

#[derive(Deserialize)]
struct Answer {
    items: [Verdict; 1],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Verdict {
    ok: bool,
    decision: String,
    #[serde(default)]
    reasons: Vec<String>,
    requested_slug: String,
    requested_version: String,
    slug: Option<String>,
    version: Option<String>,
    pub publisher_handle: Option<String>,
    #[serde(default)]
    security: Value,
    #[serde(default)]
    error: Value,
}

impl Verdict {
    /// Reads the answer to a question about one release. A verdict on anything else is worth nothing.
    pub fn read(answer: Value, skill: &Reference, version: &str) -> std::result::Result<Self, String> {
        let Answer { items: [verdict] } =
            serde_json::from_value(answer).map_err(|error| format!("its verdict: {error}"))?;
        if !verdict.error.is_null() {
            let said = verdict.error["message"].as_str().or(verdict.error.as_str()).unwrap_or("no reason is given");
            return Err(format!("it has no verdict on {skill} {version}: {said}"));
        }
        let is = |found: &Option<String>, asked: &str| found.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(asked));
        let is_same = (verdict.requested_slug.as_str(), verdict.requested_version.as_str()) == (&skill.slug, version)
            && is(&verdict.slug, &skill.slug)
            && is(&verdict.version, version)
            && skill.owner.as_ref().is_none_or(|owner| is(&verdict.publisher_handle, owner));
        if is_same { Ok(verdict) } else { Err(format!("its verdict is not about {skill} {version}")) }
    }

    /// Refuses a malicious release always, and a doubtful one unless the user accepts that. Returns a warning.
    pub fn judge(&self, release: &str, accept_doubt: bool) -> Result<Option<String>> {
        let status = self.security["status"].as_str().unwrap_or("unknown");
        let said: Vec<&str> = [status].into_iter().chain(self.reasons.iter().map(String::as_str)).collect();
        let is_grave = |word: &&str| {
            let word = word.to_ascii_lowercase();
            ["malicious", "malware", "blocked", "quarantined", "revoked"].iter().any(|grave| word.contains(grave))
        };
        let findings = said.join(", ");
        if said.iter().chain([&self.decision.as_str()]).any(is_grave) {
            refuse(format!("ClawHub has blocked {release} ({findings}), so it cannot be installed"))
        } else if self.ok && self.decision == "pass" && self.security["passed"] == true {
            Ok(None)
        } else if accept_doubt {
            Ok(Some(format!("ClawHub has not cleared {release} ({findings})")))
        } else {
            refuse(format!("ClawHub has not cleared {release} ({findings}); if you trust it, add --force-install"))
        }
    }
}
