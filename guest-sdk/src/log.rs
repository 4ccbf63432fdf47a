//! The gateway's log. `println!` and panics end up there too.

use crate::bindings::openclaw::plugin::log::Level;
use crate::host;

pub fn debug(message: &str) {
    host::log::write(Level::Debug, message);
}

pub fn info(message: &str) {
    host::log::write(Level::Info, message);
}

pub fn warn(message: &str) {
    host::log::write(Level::Warn, message);
}

pub fn error(message: &str) {
    host::log::write(Level::Error, message);
}
