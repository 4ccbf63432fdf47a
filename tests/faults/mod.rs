//! Crashes, full disks and stalls.
