//! Misbehaves in every way that the tests ask for.
