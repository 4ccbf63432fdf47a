//! Sessions, transcripts and the audit log, in SQLite.
