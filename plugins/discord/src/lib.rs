//! Chat on Discord.
