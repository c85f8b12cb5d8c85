#!/bin/bash
# Installs or upgrades lidwatch on 64-bit Raspberry Pi OS. docs/install.md describes it.
#
# A release is built in a folder of its own and tried through a unit in /run, which no reboot keeps.
# Only then does the link `current` move, so a failure or a power cut leaves the old release in charge.
set -euo pipefail

CHECKOUT=$(realpath "$(dirname "$0")/..")
# shellcheck source=deploy/common.sh
source "$CHECKOUT/deploy/common.sh"

USAGE="usage: sudo bash deploy/install.sh [--user NAME]    NAME is the SSH user; by default, you"
# Without OpenBLAS, apt's numpy takes three times as long to search a thermal frame.
PACKAGES=(bash-completion ca-certificates gpsd iw libnss-myhostname libopenblas0-pthread python3-numpy
    python3-venv systemd tzdata)
PI_PACKAGES=(python3-lgpio python3-picamera2 raspi-utils)
HARDWARE_GROUPS=(gpio i2c spi video)
TRIAL_UNIT=/run/systemd/system/lidwatch.service
PATH=/usr/sbin:/usr/bin # only the system's own Python has picamera2

choose_ssh_user() {
    local SSH_USER=
    # shellcheck source=/dev/null
    if [[ -f /etc/default/lidwatch ]]; then source /etc/default/lidwatch; fi
    case "$#:${1:-}" in
    0:) ssh_user=${SSH_USER:-${SUDO_USER:-$(id -nu 1000 2>/dev/null || echo root)}} ;;
    2:--user) ssh_user=$2 ;;
    1:-h | 1:--help) echo "$USAGE" && exit 0 ;;
    *) echo "$USAGE" >&2 && exit 2 ;;
    esac
    ssh_user=$(id -nu -- "$ssh_user" 2>/dev/null) || die "no such user; name the SSH user with --user"
}

check_system() {
    [[ $(dpkg --print-architecture) =~ ^(arm64|amd64)$ ]] || die "this needs the 64-bit Raspberry Pi OS"
    grep -qE '^VERSION_CODENAME=(bookworm|trixie)$' /etc/os-release || die "this needs Bookworm or Trixie"
    [[ $(findmnt --noheadings --output=FSTYPE /) != overlay || ! -f /etc/rpi-issue ]] ||
        die "the overlay file system would forget this install; turn it off in raspi-config, and reboot"
    [[ -w /opt ]] || die "the system is read-only; upgrade an image with lidwatch-upgrade"
}

install_packages() {
    local wanted=("${PACKAGES[@]}") states
    if [[ -f /etc/rpi-issue ]]; then
        wanted+=("${PI_PACKAGES[@]}")
    fi
    if states=$(dpkg-query --show --showformat='${db:Status-Status}\n' "${wanted[@]}" 2>/dev/null) &&
        ! grep -qvx installed <<<"$states"; then
        return
    fi
    say "installing system packages"
    export DEBIAN_FRONTEND=noninteractive
    local apt=(apt-get -qq -o DPkg::Lock::Timeout=300 --no-install-recommends)
    "${apt[@]}" update
    # These two finish what a power cut interrupted.
    dpkg --configure --pending || "${apt[@]}" --fix-broken --no-remove install
    "${apt[@]}" install "${wanted[@]}"
}

add_accounts() {
    local group
    for group in lidwatch "${HARDWARE_GROUPS[@]}"; do groupadd --system --force "$group"; done
    id lidwatch &>/dev/null ||
        useradd --system --gid=lidwatch --home-dir="$STATE" --shell=/usr/sbin/nologin lidwatch
    for group in "${HARDWARE_GROUPS[@]}"; do usermod --append --groups="$group" lidwatch; done
    for group in lidwatch systemd-journal "${HARDWARE_GROUPS[@]}"; do
        usermod --append --groups="$group" "$ssh_user"
    done
    install -d -o lidwatch -g lidwatch -m 2770 "$STATE"
}

write_environment() {
    {
        echo "SSH_USER=$ssh_user"
        if dpkg-query --status python3-lgpio &>/dev/null; then
            echo GPIOZERO_PIN_FACTORY=lgpio
        fi
    } | put /etc/default/lidwatch
}

fingerprint() {
    cd "$1"
    { python3 --version && find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum; } | sha256sum
}

build() {
    say "building $release"
    python3 -m venv --system-site-packages "$release" # apt's picamera2 and lgpio match the system
    cp -r "$sources/deploy" "$release/"
    chmod +x "$release"/deploy/bin/* "$release"/deploy/*.sh # a checkout from Windows has lost the bit
    "$release/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir --no-compile \
        --only-binary=:all: --requirement "$sources/requirements.txt" "$sources"
    # By hash, because building an image changes the files' times.
    "$release/bin/python" -m compileall -q -f --invalidation-mode=checked-hash "$release/lib"
    echo "$wanted_fingerprint" >"$release/fingerprint"
}

self_test() {
    cd /tmp # lgpio makes a pipe in the working directory
    # On the defaults and the factory's bundle: a broken boot file must not block an upgrade.
    runuser --user=lidwatch -- "$1/bin/lidwatch" demo --json --config /dev/null --state /nonexistent >/dev/null || return
    "$1/bin/python" -I -m lidwatch.appliance --help >/dev/null || return
    if python3 -I -c 'import picamera2' 2>/dev/null; then "$1/bin/python" -I -c 'import picamera2'; fi
}

passes_self_test() {
    local complaints
    complaints=$(self_test "$1" 2>&1) && return
    echo "$complaints" >&2
    return 1
}

starts_as_service() {
    say "trying it as the service"
    sed "s|$CURRENT|$release|" "$release/deploy/system/usr/local/lib/systemd/system/lidwatch.service" >"$TRIAL_UNIT"
    systemctl daemon-reload
    systemctl restart lidwatch.service && "$release/deploy/bin/stays-up" "$release" && return
    journalctl --unit=lidwatch.service --lines=20 --no-pager >&2
    return 1
}

switch_to_release() {
    local file old_files
    old_files=$(system_files "$CURRENT")
    sync --file-system "$release"
    ln -sfn "$release" "$CURRENT.new"
    mv -T "$CURRENT.new" "$CURRENT"
    sync "$PREFIX"
    for file in $old_files; do
        [[ -e $release/deploy/system$file ]] || rm -f "$file"
    done
}

set_up_system() {
    local file
    for file in $(system_files "$CURRENT"); do put "$file" <"$CURRENT/deploy/system$file"; done
    rm -f "$TRIAL_UNIT"
    systemctl --quiet enable "${ENABLED_UNITS[@]}"
    ln -sfn "$CURRENT/bin/lidwatch" "$COMMAND"
    _LIDWATCH_COMPLETE=bash_source "$COMMAND" | put "$COMPLETION"
    [[ -e $BOOT/lidwatch.toml ]] || put "$BOOT/lidwatch.toml" <"$CURRENT/deploy/lidwatch.toml"
    if [[ -f $BOOT/config.txt && -f $BOOT/cmdline.txt ]]; then
        turn_buses_on
    else
        say "there is no Pi firmware in $BOOT, so no bus was turned on"
    fi
    sync --file-system /etc
}

start_units() {
    systemctl daemon-reload
    systemctl start lidwatch.service lidwatch-update.timer
    systemctl restart lidwatch-boot.service || say "the boot file was not applied: see journalctl -u lidwatch-boot"
}

# Ends a trial that did not pass, however it ended, and removes every release but the current one.
tidy_up() {
    local folder
    if [[ -e $TRIAL_UNIT ]]; then
        systemctl stop lidwatch.service || true
        rm "$TRIAL_UNIT"
        systemctl daemon-reload
        if [[ -e $CURRENT ]]; then systemctl start lidwatch.service || true; fi
    fi
    for folder in "$PREFIX"/releases/* "$sources"; do
        [[ $folder -ef $CURRENT ]] || rm -rf "$folder"
    done
}

give_up() {
    if [[ -e $CURRENT ]]; then die "the new version $1; the old one stays"; fi
    die "this version $1, and was not installed"
}

main() {
    choose_ssh_user "$@"
    become_the_only_installer
    check_system
    sources=$PREFIX/sources
    tidy_up
    trap tidy_up EXIT
    install_packages
    add_accounts
    write_environment

    copy_sources "$CHECKOUT" "$sources"
    wanted_fingerprint=$(fingerprint "$sources")
    if grep -qsxF "$wanted_fingerprint" "$CURRENT/fingerprint" && passes_self_test "$CURRENT"; then
        say "this version is installed already"
    else
        install -d "$PREFIX/releases"
        release=$(mktemp --directory "$PREFIX/releases/XXXXXX")
        chmod 755 "$release"
        build
        passes_self_test "$release" || give_up "fails its self-test"
        if booted; then starts_as_service || give_up "does not start"; fi
        switch_to_release
    fi
    set_up_system
    if booted; then start_units; fi
    say "installed. The settings are in $BOOT/lidwatch.toml. After a first install, reboot"
}

main "$@"
