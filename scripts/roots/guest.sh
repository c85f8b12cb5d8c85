#!/bin/bash
# shellcheck disable=SC2034
# Usage: guest.sh STEP...
# The checks that check_install.sh and check_image.sh run inside a root. They would wreck any other system.
set -Eeuo pipefail
[[ -d /checkout/deploy ]] || exit 2
trap 'echo "FAILED at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR

BOOT=/boot/firmware
CONFIG=$BOOT/lidwatch.toml
if [[ -d /bootfs ]]; then CONFIG=/bootfs/lidwatch.toml; fi

not() { ! "$@"; }
as_driver() { runuser --user=driver -- "$@"; }
unit_property() { systemctl show --property="$1" --value "${2:-lidwatch.service}"; }
monitor_runs() { as_driver lidwatch status --json | grep -qE '"running": ?true'; }
restarted_since() { [[ $(unit_property MainPID) != "$1" ]] && monitor_runs; }
journal_has() { journalctl --boot --quiet --grep="$1" >/dev/null; }

within() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.3
    done
}

# Commands that would reach the Pi's hardware write their arguments to /var/log/NAME instead.
stand_in() {
    printf '#!/bin/sh\necho "$*" >>/var/log/%s\n' "$1" >"/usr/local/sbin/$1"
    chmod +x "/usr/local/sbin/$1"
}

for steps in "$(dirname "$0")"/*_steps.sh; do
    # shellcheck source=/dev/null
    source "$steps"
done
for step in "$@"; do
    "$step"
    echo "ok: ${step//_/ }"
done
