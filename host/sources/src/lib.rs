//! Downloads and unpacks plugins and skills.
