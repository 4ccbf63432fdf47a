//! Runs commands, in a sandbox or under approvals.
