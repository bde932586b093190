#!/bin/sh
# usage: triage.sh TARGET [FLAGS]
# Prints the diagnosis, tells whoever can mend each cause, and exits as the plugin did. Needs jq.
set -eu

# Replace this with your pager or chat. Its arguments are the urgency, the team and the message.
notify() {
  printf '%s %s: %s\n' "$1" "$2" "$3"
}

team_for() {
  case $1 in
    repo-error | cluster-unreachable | not-reconciled | webhook-unavailable | quota-exceeded | unschedulable | \
      volume-unbound | node-not-ready | sandbox-failed | registry-unreachable | address-pending) echo platform ;;
    admission-denied | spec-invalid) echo policy ;;
    manual-sync | sync-window | prune-pending | appset-step | paused) echo release ;;
    # Codes may be added, so always keep a default.
    *) echo developers ;;
  esac
}

# Pages if a failing workload has no ready pod. Otherwise only what is blocked needs someone.
route_findings() {
  jq -r '
    .targets[] | .name as $target | .findings[]
    | (.serving != null and .serving.wanted > 0 and .serving.old + .serving.new == 0) as $is_down
    | (if $is_down and (.verdict == "blocked" or .verdict == "retrying") then "PAGE"
       elif .verdict == "blocked" then "TICKET"
       else "NOTE" end) as $urgency
    | "\($urgency) \(.code) \($target): \(.summary)"' "$report" |
    while read -r urgency code message; do
      notify "$urgency" "$(team_for "$code")" "$message (kubectl rollout-why --explain $code)"
    done
}

report=$(mktemp)
trap 'rm -f "$report"' EXIT

status=0
kubectl rollout-why "$@" -o json --output-file "$report" || status=$?

# kubectl also exits with 1 when the plugin is not installed, and that must not pass for `blocked`.
if [ ! -s "$report" ]; then
  echo "triage: kubectl rollout-why exited with $status, and wrote no report" >&2
  exit 2
fi

case $status in
  0) ;;
  1 | 3) route_findings ;;
  4)
    route_findings
    unknown=$(jq -r '[.targets[] | select(.verdict == "unknown") | .name] | join(", ")' "$report")
    notify TICKET platform "$unknown: too little could be read to tell"
    ;;
  *) echo "triage: kubectl rollout-why exited with $status" >&2 ;;
esac
exit "$status"
