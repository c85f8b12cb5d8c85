# shellcheck shell=bash
# The image's layer and its upgrade. guest.sh runs these. Files stand in for the card's partitions.

IDLE=/dev/disk/by-slot/other

autoboot() { printf '[all]\ntryboot_a_b=1\nboot_partition=%s\n[tryboot]\nboot_partition=%s\n' "$@"; }
runs_from_partition() { autoboot "$@" >/var/running-slot; }
usual_partition_is() { [[ $(sed -n 3p /bootfs/autoboot.txt) == "boot_partition=$1" ]]; }

gets_the_base_layers() {
    local ours
    ours=$(sed -nE 's/^    - ([a-z0-9-]+)$/\1/p' /checkout/deploy/image/layer/lidwatch.yaml |
        grep -vxE 'python3-lgpio|python3-picamera2|raspi-utils') # only Raspberry Pi's archive has these
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $ours iwd openssh-server procps &>/tmp/apt.log
    stand_in reboot
    printf '#!/bin/sh\ncat /var/running-slot\n' >/usr/local/bin/rpi-slot-tryboot
    chmod +x /usr/local/bin/rpi-slot-tryboot
    systemd-machine-id-setup 2>/dev/null
    mkdir /bootfs
    autoboot 2 3 >/bootfs/autoboot.txt
    runs_from_partition 2 3
    cp /checkout/deploy/lidwatch.toml /bootfs/
}

runs_the_hook() {
    bash /checkout/deploy/image/customize.sh / driver >/tmp/said
    not grep -q "installing system packages" /tmp/said # the layer lists all that the installer needs
    [[ -z $(find /var/lib/lidwatch /var/lib/lidwatch-boot -mindepth 1) && ! -e $BOOT/lidwatch.toml ]]
}

root_is_read_only() {
    [[ -z $(systemctl --failed --quiet) ]]
    not touch /etc/anything 2>/dev/null
    not bash /checkout/deploy/install.sh 2>/dev/null
}

# In a mount namespace of its own, with a /proc that holds only the board's model.
upgrade_on() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t tmpfs none /proc && mkdir /proc/device-tree &&
        echo "$0" >/proc/device-tree/model && lidwatch-upgrade "$1"' "$@"
}

refused_with() { not upgrade_on "${@:2}" &>/tmp/said && grep -q "$1" /tmp/said; }

writes_only_a_whole_upgrade_for_this_board() {
    cd /var/tmp || return
    mkdir -p "$IDLE"
    touch boot system
    ln -s /var/tmp/{boot,system} "$IDLE"
    head --bytes=3M /dev/urandom >boot.vfat
    head --bytes=9M /dev/urandom >system.ext4
    sha256sum boot.vfat system.ext4 >SHA256SUMS
    echo "Raspberry Pi 4" >model
    tar --zstd -cf whole model SHA256SUMS boot.vfat system.ext4
    head --bytes=5M whole >short
    echo more >>system.ext4
    tar --zstd -cf altered model SHA256SUMS boot.vfat system.ext4

    refused_with "is for a" "Raspberry Pi 5 Model B" whole
    refused_with "not a whole upgrade" "Raspberry Pi 4 Model B" short
    refused_with "does not read back" "Raspberry Pi 4 Model B" altered
    [[ ! -e /var/log/reboot ]]
    upgrade_on "Raspberry Pi 4 Model B" whole
    cmp boot.vfat "$IDLE/boot"
    [[ $(</var/log/reboot) == "0 tryboot" ]]
    usual_partition_is 2
}

goes_back_if_the_monitor_dies_on_trial() {
    runs_from_partition 3 2
    : >/var/log/reboot
    refused_with "still on trial" "Raspberry Pi 4 Model B" /var/tmp/whole
    systemd-run --quiet --on-active=3 --timer-property=AccuracySec=1 systemctl kill --signal=KILL lidwatch.service
    lidwatch-upgrade --keep-or-go-back
    [[ -s /var/log/reboot ]]
    usual_partition_is 2
}

keeps_an_upgrade_that_runs() {
    : >/var/log/reboot
    systemctl restart lidwatch-keep-upgrade.service
    within 40 usual_partition_is 3
    [[ ! -s /var/log/reboot ]]
}
