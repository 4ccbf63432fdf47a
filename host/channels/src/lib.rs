//! What chat channels share: routing, pairing and the outbox.
