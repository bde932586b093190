//! `argocd rollout-why`.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch(env!("CARGO_BIN_NAME"))
}
