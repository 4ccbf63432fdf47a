//! Recent tool calls by their `idempotencyKey`, so that a client which asks again does not run one twice.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use openclaw_api::{ToolError, ToolOutput};
use parking_lot::Mutex;

const KEPT: usize = 256;

type Outcome = Result<ToolOutput, ToolError>;

struct Replay {
    key: u64,
    request: u64,
    outcome: Shared<BoxFuture<'static, Outcome>>,
    task: tokio::task::AbortHandle,
}

#[derive(Default)]
pub struct Replays(Mutex<VecDeque<Replay>>);

impl Replays {
    /// Runs `call` unless `key` has been seen. It runs on if the client hangs up, which is when clients ask again.
    pub fn once(
        &self,
        key: &str,
        request: u64,
        call: impl Future<Output = Outcome> + Send + 'static,
    ) -> Result<Shared<BoxFuture<'static, Outcome>>, ToolError> {
        let (key, mut recent) = (fingerprint(key), self.0.lock());
        if let Some(earlier) = recent.iter().find(|earlier| earlier.key == key) {
            let reused = || ToolError::InvalidArguments("this idempotencyKey was used for another call".into());
            return (earlier.request == request).then(|| earlier.outcome.clone()).ok_or_else(reused);
        }
        if recent.len() >= KEPT {
            let finished = recent.iter().position(|earlier| earlier.task.is_finished());
            let busy = || ToolError::Failed(format!("{KEPT} calls with an idempotencyKey are running; try again"));
            recent.remove(finished.ok_or_else(busy)?);
        }
        let running = tokio::spawn(call);
        let task = running.abort_handle();
        let outcome = running.map(|ended| ended.map_err(|error| ToolError::Failed(error.to_string()))?);
        let outcome = outcome.boxed().shared();
        recent.push_back(Replay { key, request, outcome: outcome.clone(), task });
        Ok(outcome)
    }
}

pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
