#!/bin/bash
# Removes lidwatch. The logs and settings stay, unless --purge is given.
set -euo pipefail

CHECKOUT=$(realpath "$(dirname "$0")/..")
# shellcheck source=deploy/common.sh
source "$CHECKOUT/deploy/common.sh"

USAGE="usage: sudo bash deploy/uninstall.sh [--purge]    --purge also erases the logs and settings"

remove_program() {
    local file unit
    for unit in "${ENABLED_UNITS[@]}" lidwatch-update.service; do
        if booted && [[ $(systemctl show --property=LoadState --value "$unit") == loaded ]]; then
            systemctl stop "$unit"
        fi
        rm -f /etc/systemd/system/*.wants/"$unit" "/run/systemd/system/$unit"
    done
    for file in $(system_files "$CURRENT") $(system_files "$CHECKOUT"); do rm -f "$file"; done
    if [[ -f $BOOT/config.txt && -f $BOOT/cmdline.txt ]]; then restore_buses; fi
    rm -rf "$COMMAND" "$COMPLETION" "$PREFIX"
    if booted; then systemctl daemon-reload; fi
}

# The names and marks are those of edge/lidwatch/appliance, which may be gone by now.
remove_keys_and_networks() {
    local SSH_USER='' keys
    # shellcheck source=/dev/null
    if [[ -f /etc/default/lidwatch ]]; then source /etc/default/lidwatch; fi
    if keys=$(getent passwd "$SSH_USER" | cut -d: -f6)/.ssh/authorized_keys && [[ -f $keys ]]; then
        runuser --user="$SSH_USER" -- sed -i --follow-symlinks '/ (from lidwatch\.toml)$/d' "$keys"
    fi
    rm -f /etc/NetworkManager/system-connections/lidwatch-*.nmconnection
}

remove_data() {
    rm -rf "$STATE" /var/lib/lidwatch-boot /etc/default/lidwatch "$BOOT"/lidwatch{.toml,-error.txt}
    if id lidwatch &>/dev/null; then userdel lidwatch 2>/dev/null; fi
    if getent group lidwatch >/dev/null; then groupdel lidwatch; fi
}

case "$*" in
"" | --purge) ;;
-h | --help) echo "$USAGE" && exit 0 ;;
*) echo "$USAGE" >&2 && exit 2 ;;
esac
become_the_only_installer
[[ -w /opt ]] || die "the system is read-only, so nothing can be removed"
remove_program
if [[ $* == --purge ]]; then
    remove_keys_and_networks
    remove_data
    say "removed, with its logs and settings. Reboot to finish"
else
    say "removed. The logs stay in $STATE, and the settings in $BOOT/lidwatch.toml. Reboot to finish"
fi
sync
