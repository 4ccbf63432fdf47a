//! Chat on Telegram.
