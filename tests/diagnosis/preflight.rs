//! `--preflight`, from recordings.
