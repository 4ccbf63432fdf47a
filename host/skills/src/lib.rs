//! Finds, gates and lists skills.
