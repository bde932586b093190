//! Finds the Application that tracks a live object.
