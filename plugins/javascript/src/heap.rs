//! Decides when to collect garbage. Boa counts only its objects, and not the strings and buffers that they hold, so
//! a plugin that passes large texts around would run out of memory long before Boa saw a reason to collect.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use boa_engine::object::ObjectInitializer;

const HEADROOM: usize = 16 << 20;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static DUE_AT: AtomicUsize = AtomicUsize::new(HEADROOM);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        IN_USE.fetch_add(size.wrapping_sub(layout.size()), Relaxed);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native: "heapUsed" => || IN_USE.load(Relaxed));
}

pub fn collect_if_due() {
    if IN_USE.load(Relaxed) > DUE_AT.load(Relaxed) {
        boa_engine::gc::force_collect();
        let live = IN_USE.load(Relaxed);
        DUE_AT.store(live + HEADROOM.max(live / 2), Relaxed);
    }
}
