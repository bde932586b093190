//! Services, Ingresses and the dependencies between workloads.
