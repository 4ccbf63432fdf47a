//! Recent results, in memory. They expire when they are next looked at, so an idle gateway needs no timer.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const MAX_ENTRIES: usize = 256;
const MAX_BYTES: usize = 32 << 20;

/// The oldest entry is first.
pub struct Cache<T>(Mutex<VecDeque<Entry<T>>>);

struct Entry<T> {
    key: String,
    value: Arc<T>,
    bytes: usize,
    stored: Instant,
    life: Duration,
}

impl<T> Cache<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(&self, key: &str) -> Option<Arc<T>> {
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.stored.elapsed() < entry.life);
        entries.iter().rfind(|entry| entry.key == key).map(|entry| entry.value.clone())
    }

    pub fn put(&self, key: String, value: Arc<T>, bytes: usize, life: Duration) {
        let mut entries = self.0.lock();
        entries.push_back(Entry { bytes: bytes + key.len(), key, value, stored: Instant::now(), life });
        while entries.len() > MAX_ENTRIES || entries.iter().map(|entry| entry.bytes).sum::<usize>() > MAX_BYTES {
            entries.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_make_room() {
        let cache = Cache::new();
        for key in ["a", "b", "c"] {
            cache.put(key.into(), Arc::new(key), MAX_BYTES / 3 + 1, Duration::MAX);
        }
        assert_eq!(["a", "b", "c"].map(|key| cache.get(key).is_some()), [false, true, true]);
    }
}
