//! kubectl's ways of naming targets.
