//! The browser tool.
