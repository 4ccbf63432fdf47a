//! The HTTP and WebSocket server, and its client.
