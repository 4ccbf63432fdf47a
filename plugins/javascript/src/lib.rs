//! Runs TypeScript and JavaScript plugins.
