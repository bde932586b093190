//! Tab completion, as kubectl asks for it.

use crate::server::Server;
use crate::user::User;

#[test]
fn flags_values_codes_contexts_and_targets_are_completed() {
    let user = User::of(&Server::of("quota-full"));
    for (words, expected) in [
        ("shop --pat", "--patience\n:4"),
        ("--via k", "kubectl\n:4"),
        ("-o m", "markdown\n:4"),
        ("--output=j", "json\n:4"),
        ("--explain image-n", "image-not-found\n:4"),
        ("--context h", "hub\n:4"),
        ("--wait quo", "quota-full\n:4"),
        ("argocd/q", "argocd/quota-full\n:4"),
        ("-n quota-full deploy/", "deploy/api\n:4"),
        ("--context gone quo", ":4"),
        ("--from x", ":0"),
    ] {
        let run = user.run_as("kubectl_complete-rollout_why", words);
        let candidates: Vec<_> = run.stdout.lines().filter_map(|line| line.split('\t').next()).collect();
        assert_eq!((run.code, candidates.join("\n").as_str()), (0, expected), "{words}");
    }
}
