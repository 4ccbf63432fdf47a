//! The one wasmtime engine, with its pool of instances and everything that guests can import.

use std::sync::Arc;

use tokio::sync::Semaphore;
use wasmtime::component::{Component, Linker};

use crate::imports;
use crate::instance::State;
use crate::layout::{Layout, MEMORIES_PER_COMPONENT, SLOTS, TABLES_PER_SLOT, pool};
use crate::scheduler::Scheduler;

pub struct Engine {
    pub wasm: wasmtime::Engine,
    pub layout: Layout,
    pub linker: Linker<State>,
    pub scheduler: Arc<Scheduler>,
    pub slots: Arc<Semaphore>,
}

impl Engine {
    pub fn new() -> wasmtime::Result<Self> {
        let (wasm, layout) = match wasmtime::Engine::new(Layout::Pooled.config().allocation_strategy(pool())) {
            Ok(wasm) => (wasm, Layout::Pooled),
            Err(_) => (wasmtime::Engine::new(&Layout::Compact.config())?, Layout::Compact),
        };
        let mut linker = Linker::new(&wasm);
        imports::link(&mut linker)?;
        let scheduler = Scheduler::start(wasm.clone())?;
        Ok(Self { wasm, layout, linker, scheduler, slots: Arc::new(Semaphore::new(SLOTS as usize)) })
    }
}

/// How many of the pool's slots an instance of `component` fills.
pub fn slots_for(component: &Component) -> u32 {
    let needs = component.resources_required();
    needs.map_or(MEMORIES_PER_COMPONENT, |needs| {
        needs.num_memories.max(needs.num_tables.div_ceil(TABLES_PER_SLOT)).max(1)
    })
}
