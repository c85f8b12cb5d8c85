#!/bin/bash
# Usage: customize.sh ROOT USER
# The layer's hook: runs the ordinary installer in the new root, then adds what a read-only system needs.
set -euo pipefail

CHECKOUT=$(realpath "$(dirname "$0")/../..")
# shellcheck source=deploy/common.sh
source "$CHECKOUT/deploy/common.sh"

root=${1:?} user=${2:?}
umask 022
PATH=/usr/sbin:/usr/bin
# The data partition outlives the image, so every build must give its files the same owner.
LIDWATCH_ID=850

chroot "$root" groupadd --system --gid="$LIDWATCH_ID" lidwatch
chroot "$root" useradd --system --uid="$LIDWATCH_ID" --gid=lidwatch --home-dir="$STATE" \
    --shell=/usr/sbin/nologin lidwatch

copy_sources "$CHECKOUT" "$root/tmp/lidwatch"
# The build host's temporary folder does not exist in the root.
env -u TMPDIR chroot "$root" bash /tmp/lidwatch/deploy/install.sh --user "$user"
rm -r "$root/tmp/lidwatch"

cp -r --no-preserve=mode "$CHECKOUT/deploy/image/system/." "$root/"
chmod +x "$root"/usr/local/sbin/lidwatch-*
chroot "$root" systemctl --quiet enable lidwatch-keep-upgrade.service

# build.sh puts the boot file on the partition that upgrades leave alone.
rm "$root$BOOT/lidwatch.toml"
# The folder stays empty: files in a shared folder of the image would replace the car's own at each boot.
install -d "$root/var/lib/lidwatch-boot"
ln -sfn /var/lib/lidwatch-boot/localtime "$root/etc/localtime"
