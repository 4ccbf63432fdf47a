//! The Model Context Protocol, as client and server.
