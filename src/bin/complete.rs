//! kubectl's tab completion for the plugin.

fn main() -> std::process::ExitCode {
    rollout_why::cli::main()
}
