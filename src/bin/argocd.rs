//! `argocd rollout-why`.

fn main() -> std::process::ExitCode {
    rollout_why::cli::main()
}
