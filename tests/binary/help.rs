//! `-h` and `--help`.

use crate::user::User;

const HOSTS: [&str; 2] = ["kubectl-rollout_why", "argocd-rollout-why"];

fn help(executable: &str, flag: &str) -> String {
    let mut user = User::new();
    user.environment.push(("COLUMNS", "100".into()));
    user.run_as(executable, flag).expect(0, "Usage:").stdout.clone()
}

#[test]
fn short_help_fits_one_screen_with_the_common_flags_examples_and_exit_codes() {
    for executable in HOSTS {
        let short = help(executable, "-h");
        assert!(short.lines().count() <= 52, "{} lines:\n{short}", short.lines().count());
        assert!(short.lines().all(|line| line.len() <= 100), "{short}");
        for words in ["--namespace", "--image", "--timeout", "--explain", "shop --revision 3f9c2ab --wait", "4 unknown"]
        {
            assert!(short.contains(words), "{words} is not in:\n{short}");
        }
    }
}

#[test]
fn long_help_has_the_flags_that_short_help_leaves_out() {
    for executable in HOSTS {
        let (short, long) = (help(executable, "-h"), help(executable, "--help"));
        assert!(short.contains("--help"), "{short}");
        for flag in ["--or-later", "--fail-on", "--hydrated", "--record", "--via", "--kubeconfig", "--auth-token"] {
            assert!(long.contains(flag) && !short.contains(flag), "{flag}");
        }
        assert!(long.contains("Examples:") && long.contains("Exit codes:"), "{long}");
    }
}
