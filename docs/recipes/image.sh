#!/bin/sh
# usage: image.sh TARGET IMAGE [FLAGS]
# A gate for a pipeline that knows only the image that it built, where something else, such as an image updater or a
# second repository, brings that image to the cluster. TARGET is an Application, ks/NAME, hr/NAME or deploy/NAME.
# IMAGE needs a tag that is new with each build, or a digest. A tag that is used again would be green at once.
set -eu
target=$1 image=$2
shift 2

exec kubectl rollout-why "$target" --image "$image" --wait --timeout 15m --patience 5m --stable-for 30s "$@"
