//! Sweeps, groups of objects, and what manages a target.
