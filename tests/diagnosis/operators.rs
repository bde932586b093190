//! The operators that have rules of their own.
