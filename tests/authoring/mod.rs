//! The author kit.
