//! What `--preflight` sends.
