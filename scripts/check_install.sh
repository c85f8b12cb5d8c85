#!/bin/bash
# Usage, as root: scripts/check_install.sh bookworm|trixie WORK_FOLDER
# Installs into a clean Debian root, boots it, and tries the units, upgrades, roll-backs and the uninstaller.
# Needs debootstrap and systemd-container.
set -euo pipefail

suite=${1:?bookworm or trixie} work=$(mkdir -p "${2:?a work folder}" && realpath "$2")
# shellcheck source=scripts/roots/host.sh
source "$(dirname "$0")/roots/host.sh"
NSPAWN_REBOOT=133

fresh_root
unbooted "${GUEST[@]}" look_like_a_pi begins_to_unpack_packages # which ends with the container
unbooted "${GUEST[@]}" installs installs_again_without_a_change demo_raises_its_alerts \
    gets_ready_to_boot_offline

boot
inside "${GUEST[@]}" starts_at_boot_with_no_sensor watches_a_recording restarts_after_each_of_seven_kills \
    watchdog_restarts_a_hung_monitor stops_cleanly runs_on_a_full_or_read_only_disk reaches_no_other_address \
    update_unit_runs applies_the_boot_file breaks_the_boot_file
cut_power

boot
inside "${GUEST[@]}" lets_the_owner_in_to_see_why stops_a_monitor_that_cannot_be_killed
timeout 60 tail --pid="$container" -f /dev/null
wait "$container" || (($? == NSPAWN_REBOOT))
echo "ok: reboots"

boot
inside "${GUEST[@]}" upgrades_with_no_sensor goes_back_from_a_failed_self_test goes_back_from_a_version_that_exits \
    goes_back_from_a_version_that_dies_later begins_to_try_a_version_that_hangs
cut_power

boot
inside "${GUEST[@]}" runs_the_old_version_after_the_cut uninstalls_and_keeps_the_data installs_on_a_running_system purges
echo "every check passed on $suite"
