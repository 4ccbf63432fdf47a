//! What chat channels share.
