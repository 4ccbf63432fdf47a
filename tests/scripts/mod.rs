//! TypeScript plugins.
