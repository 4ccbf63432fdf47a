//! Drives the real executable, each test in a scratch home of its own, with a cleared environment.

mod exec;
mod files;
mod lifecycle;
mod mcp;
mod providers;
mod commands;
mod subagents;
mod slots;
mod automation;
mod policy;
mod skills;
mod capabilities;
mod spine;
mod support;
