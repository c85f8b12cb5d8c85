#!/bin/bash
# Builds the flashable image, the upgrade for cards in service, and their checksums. See docs/install.md.
set -euo pipefail

CHECKOUT=$(realpath "$(dirname "$0")/../..")
# shellcheck source=deploy/common.sh
source "$CHECKOUT/deploy/common.sh"

USAGE="usage: deploy/image/build.sh RPI_IMAGE_GEN_CHECKOUT OUT_FOLDER [rpi4|rpi5]"
if (($# < 2 || $# > 3)) || [[ ${3:-rpi4} != rpi[45] ]]; then echo "$USAGE" >&2 && exit 2; fi
generator=$1/rpi-image-gen device=${3:-rpi4}
[[ -x $generator ]] || die "$generator: not there; clone rpi-image-gen at v2.8.0 and run its install_deps.sh"
for tool in mcopy mtype partx xz zstd; do
    command -v "$tool" >/dev/null || die "$tool is missing: sudo apt install mtools util-linux xz-utils zstd"
done
mkdir -p "$2/work"
out=$(realpath "$2")
built=$out/work/image-lidwatch
name=lidwatch-$device

"$generator" build -S "$CHECKOUT/deploy/image" -B "$out/work" -c lidwatch.yaml -- "IGconf_device_layer=$device"

# Later versions of rpi-image-gen write these two files anew after the layer has run.
for wanted in "config.txt dtparam=strict_gpiod" "cmdline.txt spidev.bufsiz=$BUFSIZ"; do
    [[ $(mtype -i "$built/boot.vfat" "::${wanted% *}") == *"${wanted#* }"* ]] ||
        die "the image's ${wanted% *} lacks ${wanted#* }; build with rpi-image-gen v2.8.0"
done

# The first partition, BOOTCONFIG, is /bootfs on the Pi.
first_sector=$(partx --noheadings --output=START --nr=1 "$built/lidwatch.img")
mcopy -o -i "$built/lidwatch.img@@$((first_sector * 512))" "$CHECKOUT/deploy/lidwatch.toml" ::

say "compressing"
xz --threads=0 --stdout "$built/lidwatch.img" >"$out/$name.img.xz"
cd "$built"
sha256sum boot.vfat system.ext4 >SHA256SUMS
echo "Raspberry Pi ${device#rpi}" >model
tar --zstd -cf "$out/$name-upgrade.tar.zst" model SHA256SUMS boot.vfat system.ext4
cd "$out"
sha256sum "$name.img.xz" "$name-upgrade.tar.zst" | tee "$name.sha256"
