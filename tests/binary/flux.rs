//! What a live run asks of a cluster with Flux, and of one without.
