//! Which tools a caller may use.
