//! Flux's objects and what they apply.
