//! Finds, fetches, checks and installs plugins.
