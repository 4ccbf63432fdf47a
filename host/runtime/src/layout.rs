//! How wasmtime is set up. This needs nothing else of the crate, so that the benchmark `floor` can use the same.

use wasmtime::{Config, Enabled, PoolingAllocationConfig, WasmBacktraceDetails};

/// How many instances can be alive at once. More calls wait their turn.
pub const SLOTS: u32 = 1024;
pub const MEMORIES_PER_COMPONENT: u32 = 8;
pub const TABLES_PER_SLOT: u32 = 4;
pub const TABLE_ELEMENTS: usize = 100_000;
pub const WASM_STACK_BYTES: usize = 512 << 10;

/// How instances get their memory. Compiled code fits only one of these.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Address space is set aside once, which makes instances cheap and bounds checks free.
    Pooled,
    /// For machines that lack that much address space.
    Compact,
}

impl Layout {
    pub fn config(self) -> Config {
        let mut config = Config::new();
        config.epoch_interruption(true).max_wasm_stack(WASM_STACK_BYTES);
        config.wasm_backtrace_details(WasmBacktraceDetails::Disable).wasm_backtrace_max_frames(None);
        config.generate_address_map(false).native_unwind_info(false);
        if self == Self::Compact {
            config.memory_reservation(0).memory_reservation_for_growth(4 << 20).memory_guard_size(64 << 10);
        }
        config
    }
}

pub fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS).total_stacks(SLOTS).total_memories(SLOTS);
    pool.total_tables(SLOTS * TABLES_PER_SLOT).total_core_instances(SLOTS * 128).table_elements(TABLE_ELEMENTS);
    pool.max_core_instances_per_component(128).max_tables_per_component(MEMORIES_PER_COMPONENT * TABLES_PER_SLOT);
    pool.max_memories_per_component(MEMORIES_PER_COMPONENT).max_memories_per_module(MEMORIES_PER_COMPONENT);
    pool.max_tables_per_module(TABLES_PER_SLOT);
    // Resetting the few dirty pages by hand is far cheaper than giving them back and faulting them in again.
    pool.table_keep_resident(64 << 10).max_unused_warm_slots(16);
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(512 << 10);
    }
    pool
}
