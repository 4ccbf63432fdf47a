//! Asks a registry again after a failure that may pass.

use std::time::Duration;

use openclaw_net::NetError;

use crate::{Downloader, OnProgress, Reply, Request, SourceError};

const RETRY_AFTER_SECONDS: [u64; 3] = [1, 3, 10];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Downloader {
    /// Fails on any status but 2xx. The request must be safe to repeat.
    pub(crate) async fn retry(&self, request: Request, progress: OnProgress<'_>) -> Result<Reply, SourceError> {
        for usual in RETRY_AFTER_SECONDS.map(Duration::from_secs) {
            let outcome = self.send(request.clone(), progress).await;
            match wait_before_retry(&outcome, usual) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return outcome?.ok(),
            }
        }
        self.download(request, progress).await
    }
}

fn wait_before_retry(outcome: &Result<Reply, SourceError>, usual: Duration) -> Option<Duration> {
    let wait = match outcome {
        Ok(reply) => match reply.status.as_u16() {
            408 | 429 | 500 | 502..=504 => retry_after(reply).unwrap_or(usual),
            _ => return None,
        },
        Err(SourceError::Net(error)) if matches!(**error, NetError::Connect { .. } | NetError::Broken { .. }) => usual,
        Err(SourceError::TimedOut { .. }) => usual,
        Err(_) => return None,
    };
    (wait <= LONGEST_WAIT).then_some(wait)
}

fn retry_after(reply: &Reply) -> Option<Duration> {
    let value = reply.header("retry-after")?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}
