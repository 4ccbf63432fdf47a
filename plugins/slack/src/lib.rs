//! Chat on Slack.
