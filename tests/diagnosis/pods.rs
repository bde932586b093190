//! Nodes, images, admission, meshes and restarts.
