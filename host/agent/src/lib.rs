//! The tool dispatcher and the agent loop.
