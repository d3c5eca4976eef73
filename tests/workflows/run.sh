#!/usr/bin/env bash
# Steps signal the numbers in pid files, and a sandbox's numbers mean other processes outside it. So the suite gets
# process ids of its own, where it can reach only what it started.
set -euo pipefail
isolation=(--pid --fork --mount-proc --kill-child)
[ "$(id -u)" = 0 ] || isolation+=(--map-current-user)
WORKFLOWS_ISOLATED=1 exec unshare "${isolation[@]}" bash -c 'npx vitest run --project workflows "$@"; exit $?' bash "$@"
