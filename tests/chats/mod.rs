//! Each chat service.
