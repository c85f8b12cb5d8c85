# shellcheck shell=bash disable=SC2034
# What the installer, the uninstaller and the image share.

PREFIX=/opt/lidwatch
CURRENT=$PREFIX/current
BOOT=/boot/firmware
STATE=/var/lib/lidwatch
COMMAND=/usr/local/bin/lidwatch
COMPLETION=/usr/local/share/bash-completion/completions/lidwatch
ENABLED_UNITS=(lidwatch.service lidwatch-boot.service lidwatch-update.timer)
# All that an install needs from a checkout.
SOURCES=(README.md pyproject.toml requirements.txt edge models deploy)

BUFSIZ=65536
BLOCK_START="# lidwatch: start"
BLOCK_END="# lidwatch: end"

say() { echo "lidwatch: $*"; }

die() {
    say "$*" >&2
    exit 1
}

booted() { [[ -d /run/systemd/system ]] && ! systemd-detect-virt --quiet --chroot; }

become_the_only_installer() {
    ((EUID == 0)) || die "run this with sudo"
    umask 022
    exec 9>/run/lidwatch-install.lock
    flock --nonblock 9 || die "another install is running"
}

copy_sources() {
    mkdir -p "$2"
    tar -C "$1" --exclude=__pycache__ --exclude='*.egg-info' -c "${SOURCES[@]}" |
        tar -C "$2" --no-same-owner --no-same-permissions -x
    chmod -R a+rX "$2"
}

# Writes standard input to a file, unless it holds that already. A power cut leaves the old file or the new.
put() {
    local content
    content=$(cat)
    [[ -n $content ]] || die "refusing to leave $1 empty"
    if [[ -f $1 && $(<"$1") == "$content" ]]; then return; fi
    mkdir -p "${1%/*}"
    printf '%s\n' "$content" >"$1.new"
    sync "$1.new"
    mv -T "$1.new" "$1"
    sync "${1%/*}"
}

# The files that a release puts outside its own folder, by their installed paths.
system_files() {
    if [[ -d $1/deploy/system ]]; then find "$1/deploy/system" -type f -printf '/%P\n'; fi
}

# A block that has lost its end mark is left in, as the owner's lines may follow it.
config_without_block() {
    if grep -q "^$BLOCK_END" "$BOOT/config.txt"; then
        sed "/^$BLOCK_START/,/^$BLOCK_END/d" "$BOOT/config.txt"
    else
        sed "/^$BLOCK_START/d" "$BOOT/config.txt"
    fi
}

turn_buses_on() {
    local config cmdline size
    config=$(config_without_block)
    # The empty dtoverlay ends the last overlay's scope, so that the parameters reach the board itself.
    printf '%s\n' "$config" "$BLOCK_START" "[all]" dtoverlay= dtparam=spi=on dtparam=i2c_arm=on \
        dtparam=strict_gpiod "$BLOCK_END" | put "$BOOT/config.txt"

    cmdline=$(tr -d '\r' <"$BOOT/cmdline.txt" | sed -n 1p)
    size=$(sed -nE 's/.*spidev\.bufsiz=([0-9]+).*/\1/p' <<<"$cmdline")
    if ((10#${size:-0} < BUFSIZ)); then put "$BOOT/cmdline.txt" <<<"$cmdline spidev.bufsiz=$BUFSIZ"; fi
}

restore_buses() {
    config_without_block | put "$BOOT/config.txt"
    sed -E "s/ spidev\.bufsiz=$BUFSIZ\b//" "$BOOT/cmdline.txt" | put "$BOOT/cmdline.txt"
}
