//! kubectl's tab completion for the plugin.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch(env!("CARGO_BIN_NAME"))
}
