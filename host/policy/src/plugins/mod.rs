//! Which plugins load.
