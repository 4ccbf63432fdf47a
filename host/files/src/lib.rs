//! The read, write, edit, ls and apply_patch tools.
