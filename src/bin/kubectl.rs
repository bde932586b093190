//! `kubectl rollout-why`.

/// musl's own allocator is slow for the many small values of parsed JSON.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The size of the main thread's stack on Linux and macOS. On Windows it is 1 or 2 MiB, and the deepest YAML that is
/// accepted needs nearly 1 MiB.
const STACK_BYTES: usize = 8 << 20;

/// mimalloc keeps freed memory for a second, which is as long as a large diagnosis takes. Returning it after 10 ms lowers
/// the peak by a sixth. Its Rust bindings have no name for this option, so the number is from `mimalloc.h`.
#[cfg(target_env = "musl")]
fn return_freed_memory_sooner() {
    const MI_OPTION_PURGE_DELAY: std::ffi::c_int = 15;
    unsafe extern "C" {
        safe fn mi_option_set(option: std::ffi::c_int, value: std::ffi::c_long);
    }
    mi_option_set(MI_OPTION_PURGE_DELAY, 10);
}

fn main() -> std::process::ExitCode {
    #[cfg(target_env = "musl")]
    return_freed_memory_sooner();
    if cfg!(windows)
        && let Ok(thread) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(rollout_why::main)
    {
        return thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    rollout_why::main()
}
