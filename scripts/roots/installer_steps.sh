# shellcheck shell=bash
# The installer, the upgrade and the uninstaller. guest.sh runs these.

STOCK_CONFIG=$'dtparam=audio=on\ndtoverlay=vc4-kms-v3d\n\n[cm5]\ndtoverlay=dwc2,dr_mode=host'
STOCK_CMDLINE="console=tty1 root=PARTUUID=1234abcd-02 rootwait"

install_from() { SUDO_USER=driver bash "$1/deploy/install.sh"; }
release() { readlink /opt/lidwatch/current; }
only_release_is() { [[ $(release) == "$1" && $(echo /opt/lidwatch/releases/*) == "$1" ]]; }
installed_files() { find /boot /etc/systemd /etc/default /opt /usr/local -type f -printf '%p %i %T@\n' | sort; }

# Makes /tmp/version, whose `lidwatch run` begins with this Python statement.
version_that_runs() {
    rm -rf /tmp/version
    mkdir /tmp/version
    cp -r /checkout/{README.md,pyproject.toml,requirements.txt,edge,models,deploy} /tmp/version
    printf '\nimport os, sys, threading\nif sys.argv[1:2] == ["%s"]: %s\n' "${2:-run}" "$1" \
        >>/tmp/version/edge/lidwatch/__init__.py
}

look_like_a_pi() {
    useradd --create-home --shell=/bin/bash --password='*' driver
    mkdir -p "$BOOT"
    echo "$STOCK_CONFIG" >"$BOOT/config.txt"
    echo "$STOCK_CMDLINE" >"$BOOT/cmdline.txt"
    stand_in pinctrl
    stand_in iw
}

begins_to_unpack_packages() {
    install_from /checkout &>/tmp/said &
    within 300 grep -qs "^Unpacking python3-numpy" /tmp/said
}

installs() {
    install_from /checkout
    grep -qx dtparam=strict_gpiod "$BOOT/config.txt"
    [[ $(<"$BOOT/cmdline.txt") == "$STOCK_CMDLINE spidev.bufsiz=65536" ]]
    [[ $(stat -c '%U:%G %a' /var/lib/lidwatch) == "lidwatch:lidwatch 2770" ]]
    [[ $(as_driver env COMP_WORDS="lidwatch dem" COMP_CWORD=1 _LIDWATCH_COMPLETE=bash_complete lidwatch) == *demo ]]
    grep -q "^ *complete .* lidwatch$" /usr/local/share/bash-completion/completions/lidwatch
    compgen -G '/opt/lidwatch/current/lib/*/site-packages/lidwatch/__pycache__/monitor.*.pyc' >/dev/null
}

installs_again_without_a_change() {
    local before
    echo "# mine" >>"$CONFIG"
    before=$(installed_files)
    install_from /checkout
    diff <(echo "$before") <(installed_files)
}

demo_raises_its_alerts() {
    as_driver lidwatch demo --json >/tmp/demo
    for alert in drowsy microsleep sleep; do grep -qE "\"alert\": ?\"$alert\"" /tmp/demo; done
}

gets_ready_to_boot_offline() {
    /opt/lidwatch/current/bin/pip download --quiet --dest=/var/wheels -r /checkout/requirements.txt
    printf '[global]\nno-index = true\nfind-links = /var/wheels\n' >/etc/pip.conf
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends iproute2 network-manager openssh-server procps &>/tmp/apt.log
}

upgrades_with_no_sensor() {
    local old settings
    old=$(release) settings=$(<"$CONFIG")
    echo kept >/var/lib/lidwatch/witness
    version_that_runs 'print("the new version speaks")'
    install_from /tmp/version
    [[ $(release) != "$old" && $(<"$CONFIG") == "$settings" && $(</var/lib/lidwatch/witness) == kept ]]
    only_release_is "$(release)"
    journal_has "the new version speaks"
    monitor_runs
}

goes_back_from() {
    local old
    old=$(release)
    version_that_runs "$@"
    not install_from /tmp/version &>/tmp/said
    grep -q "the old one stays" /tmp/said
    only_release_is "$old"
    monitor_runs
    grep -qaF "$old" "/proc/$(unit_property MainPID)/cmdline"
}
goes_back_from_a_failed_self_test() { goes_back_from 'sys.exit(1)' demo; }
goes_back_from_a_version_that_exits() { goes_back_from 'sys.exit(1)'; }
goes_back_from_a_version_that_dies_later() { goes_back_from 'threading.Timer(6, os._exit, [1]).start()'; }

begins_to_try_a_version_that_hangs() {
    release >/var/release-before
    version_that_runs 'print("hanging", flush=True); threading.Event().wait()'
    systemd-run --quiet bash /tmp/version/deploy/install.sh
    within 300 journal_has "^hanging"
}

runs_the_old_version_after_the_cut() {
    within 30 monitor_runs
    [[ $(release) == "$(</var/release-before)" ]]
    install_from /checkout
    only_release_is "$(release)"
    monitor_runs
}

uninstalls_and_keeps_the_data() {
    bash /opt/lidwatch/current/deploy/uninstall.sh
    bash /checkout/deploy/uninstall.sh
    not pgrep --uid lidwatch
    [[ -z $(find /opt /usr/local /etc/{systemd,udev,modules-load.d} -name '*lidwatch*') ]]
    [[ $(<"$BOOT/config.txt") == "$STOCK_CONFIG" && $(<"$BOOT/cmdline.txt") == "$STOCK_CMDLINE" ]]
    [[ -f $CONFIG && -f /var/lib/lidwatch/witness ]]
    logs_in
}

installs_on_a_running_system() {
    install_from /checkout
    monitor_runs
    [[ -f /var/lib/lidwatch/witness ]]
}

purges() {
    bash /checkout/deploy/uninstall.sh --purge
    [[ -z $(find /boot /opt /var/lib /etc/{default,NetworkManager} -name '*lidwatch*' ! -name 'stamp-*') ]]
    not id lidwatch &>/dev/null
    not logs_in
}
