//! Drives the real executable, each test in a scratch home of its own, with a cleared environment.

mod exec;
mod files;
mod policy;
mod skills;
mod support;
