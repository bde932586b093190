//! Argo CD's own statuses: the hydrator, sync windows, source errors and the flags of `argocd app wait`.
