//! Chat on Matrix.
