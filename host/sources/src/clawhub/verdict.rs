//! What ClawHub's scanners and moderators say about one release of a plugin.

use openclaw_api::text::{head_and_tail, one_line};
use serde::Deserialize;

use crate::{Package, SourceError};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    package: Named,
    release: Versioned,
    /// Only newer hubs give these two.
    overview: Option<String>,
    security_audit_url: Option<String>,
    trust: Trust,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Versioned {
    version: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trust {
    blocked_from_download: bool,
    pending: bool,
    stale: bool,
    reasons: Vec<String>,
    scan_status: Option<String>,
    moderation_state: Option<String>,
}

impl Verdict {
    /// Fails if the release is blocked. Otherwise returns a warning, unless it is clean.
    pub fn judge(&self, package: &Package) -> Result<Option<String>, SourceError> {
        let is_about_it = self.package.name.eq_ignore_ascii_case(&package.name)
            && Some(&self.release.version) == package.version.as_ref();
        if !is_about_it {
            return Err(SourceError::Refused(format!(
                "ClawHub gave no security verdict for {package}, so it is not installed"
            )));
        }
        let Trust { blocked_from_download, pending, stale, reasons, scan_status, moderation_state } = &self.trust;
        let word = |text: &Option<String>| text.as_deref().unwrap_or_default().trim().to_lowercase();
        let (scan, moderation) = (word(scan_status), word(moderation_state));
        let malicious =
            |reason: &String| matches!(reason.trim().to_lowercase().as_str(), "scan:malicious" | "static:malicious");
        let blocked = *blocked_from_download
            || scan == "malicious"
            || matches!(moderation.as_str(), "blocked" | "quarantined" | "revoked")
            || reasons.iter().any(malicious);
        let clean = scan == "clean"
            && matches!(moderation.as_str(), "" | "approved")
            && !pending
            && !stale
            && reasons.is_empty();

        let overview =
            self.overview.clone().unwrap_or_else(|| format!("{}.", [&[scan], &reasons[..]].concat().join(", ")));
        let link = self.security_audit_url.as_ref().map(|url| format!(" See {url}")).unwrap_or_default();
        let why = format!("{}{link}", head_and_tail(overview.trim(), 500));
        if blocked {
            return Err(SourceError::Refused(format!("ClawHub has blocked {package}: {}", one_line(&why))));
        }
        Ok((!clean).then(|| format!("ClawHub has not found {package} clean, so review it first: {why}")))
    }
}
