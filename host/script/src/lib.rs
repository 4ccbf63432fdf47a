//! Turns a TypeScript plugin into one script for the JavaScript runtime.
