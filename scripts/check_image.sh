#!/bin/bash
# Usage, as root: scripts/check_image.sh WORK_FOLDER
# Runs the image layer's hook in a clean Trixie root, boots that read-only, and tries the boot file and the
# upgrade there. It does not run rpi-image-gen. Needs debootstrap and systemd-container.
set -euo pipefail

suite=trixie work=$(mkdir -p "${1:?a work folder}" && realpath "$1")
# shellcheck source=scripts/roots/host.sh
source "$(dirname "$0")/roots/host.sh"
data=$work/data
READ_ONLY=(--read-only --bind="$data/var:/var" --bind="$data/home:/home" --bind="$data/bootfs:/bootfs")

fresh_root
unbooted "${GUEST[@]}" look_like_a_pi gets_the_base_layers runs_the_hook
rm -rf "$data" && mkdir "$data" && cp -a "$root"/{var,home,bootfs} "$data"

boot "${READ_ONLY[@]}"
inside "${GUEST[@]}" root_is_read_only starts_at_boot_with_no_sensor applies_the_boot_file breaks_the_boot_file
cut_power

boot "${READ_ONLY[@]}"
inside "${GUEST[@]}" lets_the_owner_in_to_see_why writes_only_a_whole_upgrade_for_this_board \
    goes_back_if_the_monitor_dies_on_trial keeps_an_upgrade_that_runs
echo "every check passed"
