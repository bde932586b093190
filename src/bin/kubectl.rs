//! `kubectl rollout-why`.

/// musl's own allocator is slow for the many small values of parsed JSON.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The size of the main thread's stack on Linux and macOS. On Windows it is 1 or 2 MiB, and the deepest YAML that is
/// accepted needs nearly 1 MiB.
const STACK_BYTES: usize = 8 << 20;

fn main() -> std::process::ExitCode {
    if cfg!(windows)
        && let Ok(thread) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(rollout_why::cli::main)
    {
        return thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    rollout_why::cli::main()
}
