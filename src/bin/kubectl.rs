//! `kubectl rollout-why`.

/// musl's own allocator is slow for the many small values of parsed JSON.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rollout_why::cli::main()
}
