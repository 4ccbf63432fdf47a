//! Drives the real executable, each test in a scratch home of its own, with a cleared environment.

mod automation;
mod capabilities;
mod commands;
mod datatools;
mod exec;
mod files;
mod lifecycle;
mod mcp;
mod media;
mod policy;
mod providers;
mod skills;
mod slots;
mod spine;
mod subagents;
mod support;
mod web;
