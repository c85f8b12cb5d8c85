#!/bin/bash
# Lints every shell script and systemd unit. Needs shellcheck and systemd-analyze, but not root.
set -euo pipefail
cd "$(dirname "$0")/.."

grep -rlZE '^(#!/.*\b(ba)?sh\b|# shellcheck shell=)' .ci deploy scripts | xargs -0 shellcheck --external-sources

# The units name programs that only an install has, so they are checked in a root with stand-ins for them.
root=$(mktemp --directory)
trap 'rm -r "$root"' EXIT
cp -r deploy/system/. deploy/image/system/. "$root"
mkdir -p "$root/usr/lib/systemd" "$root/opt/lidwatch/current/bin"
cp -a /lib/systemd/system "$root/usr/lib/systemd/"
cp -r deploy "$root/opt/lidwatch/current/"
for program in lidwatch python; do cp /bin/true "$root/opt/lidwatch/current/bin/$program"; done

# An unknown key is only a warning to systemd-analyze, so any output at all is a failure.
units=("$root"/usr/local/lib/systemd/system/*)
if ! findings=$(systemd-analyze verify --root="$root" "${units[@]##*/}" 2>&1) || [[ -n $findings ]]; then
    echo "$findings" >&2
    exit 1
fi
echo "shellcheck and systemd-analyze found nothing in the scripts or the ${#units[@]} units"
