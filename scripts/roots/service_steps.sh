# shellcheck shell=bash
# The units, under a real systemd. guest.sh runs these.

logs_in() {
    ssh -q -i /var/key -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null driver@127.0.0.1 true
}

starts_at_boot_with_no_sensor() {
    within 30 monitor_runs
    local status
    status=/proc/$(unit_property MainPID)/status
    grep -qP "^Uid:\t$(id -u lidwatch)\t" "$status"
    grep -qP '^CapBnd:\t0+$' "$status"
    grep -qP '^Seccomp:\t2$' "$status"
    not nsenter --target "$(unit_property MainPID)" --mount touch /var/lib/elsewhere 2>/dev/null
    systemctl is-active --quiet lidwatch-boot.service lidwatch-update.timer
    [[ -d /var/log/journal/$(</etc/machine-id) ]]
}

watches_a_recording() {
    /opt/lidwatch/current/bin/python - <<'PYTHON'
import numpy as np
from lidwatch.emulators.drowsy_drive import drowsy_drive
from lidwatch.sources.frame import Frame

frames = [frame for frame in drowsy_drive() if isinstance(frame, Frame)]
asleep_first = np.roll([frame.pixels for frame in frames], len(frames) // 5, axis=0)
np.savez("/var/drive.npz", frames=asleep_first, t=[frame.t for frame in frames])
PYTHON
    mkdir -p /run/systemd/system/lidwatch.service.d
    printf '[Service]\nEnvironment=GPIOZERO_PIN_FACTORY=mock\n' >/run/systemd/system/lidwatch.service.d/mock.conf
    systemctl daemon-reload
    cp "$CONFIG" /var/settings
    printf '[source]\nname = "/var/drive.npz"\n[gps]\nenabled = true\n' >"$CONFIG"
    systemctl restart lidwatch.service
    within 20 systemctl is-active --quiet gpsd.service # its socket starts it, so the monitor has reached it
    within 40 journal_has microsleep
    as_driver lidwatch status
    as_driver lidwatch log
}

buzzer_is_silenced_after() {
    local pid
    pid=$(unit_property MainPID)
    : >/var/log/pinctrl
    kill "-$1" "$pid"
    within 40 restarted_since "$pid"
    [[ $(</var/log/pinctrl) == "set 18 op dl" ]]
}

restarts_after_each_of_seven_kills() {
    for _ in {1..7}; do buzzer_is_silenced_after KILL; done
    within 20 journal_has "has failed 7 times in a row"
}

watchdog_restarts_a_hung_monitor() {
    buzzer_is_silenced_after STOP
    journal_has "lidwatch.service: Watchdog timeout"
}

stops_cleanly() {
    systemctl stop lidwatch.service
    [[ $(unit_property Result) == success ]]
    not as_driver lidwatch status >/dev/null
    cp /var/settings "$CONFIG"
    systemctl start lidwatch.service
}

runs_on_a_full_or_read_only_disk() {
    systemctl stop lidwatch.service
    mount -t tmpfs -o "size=4k,mode=2770,uid=$(id -u lidwatch),gid=$(id -g lidwatch)" none /var/lib/lidwatch
    echo full >/var/lib/lidwatch/filler
    for access in rw ro; do
        mount -o "remount,$access" /var/lib/lidwatch
        systemctl start lidwatch.service
        within 10 monitor_runs
        systemctl stop lidwatch.service
    done
    umount /var/lib/lidwatch
}

# The address is a second one on this root's own loopback. A connection to it starts listener.service.
reaches_no_other_address() {
    ip address add 192.0.2.1/32 dev lo
    systemd-run --quiet --unit=listener --socket-property=ListenStream=192.0.2.1:2948 sleep 60
    printf '[gps]\nenabled = true\nhost = "192.0.2.1"\nport = 2948\n' >"$CONFIG"
    systemctl restart lidwatch.service
    not within 5 systemctl is-active --quiet listener.service
    : </dev/tcp/192.0.2.1/2948
    within 5 systemctl is-active --quiet listener.service
}

update_unit_runs() {
    systemctl start lidwatch-update.service
    journalctl --quiet --unit=lidwatch-update.service --output=cat --lines=3
}

applies_the_boot_file() {
    ssh-keygen -q -t ed25519 -N '' -f /var/key
    not logs_in
    cat >"$CONFIG" <<TOML
[vehicle]
name = "Van 7"
timezone = "Europe/Warsaw"
[network]
ssh_keys = ["$(</var/key.pub)"]
wifi_country = "PL"
wifi = [{ ssid = ' Café; 1\n', password = ' open \sesame;# ' }]
TOML
    systemctl restart lidwatch-boot.service
    access_is_as_set
    not journal_has sesame
}

network_manager_has_the_network() {
    LC_ALL=C.UTF-8 nmcli --show-secrets --escape no --get-values 802-11-wireless.ssid,802-11-wireless-security.psk \
        connection show 'lidwatch  Café; 1\n' | diff - <(printf '%s\n' ' Café; 1\n' ' open \sesame;# ')
}

access_is_as_set() {
    logs_in
    [[ $(hostname) == van-7 && $(date --date=@0 +%Z) == CET && $(tail -1 /var/log/iw) == "reg set PL" ]]
    getent hosts van-7 >/dev/null
    if command -v nmcli >/dev/null; then
        within 5 network_manager_has_the_network # just after boot, nmcli sometimes shows no password
    else
        grep -qF sesame /var/lib/iwd/*.psk
    fi
}

breaks_the_boot_file() {
    systemctl restart lidwatch.service
    echo "[buzzer" >>"$CONFIG"
}

lets_the_owner_in_to_see_why() {
    within 30 monitor_runs
    access_is_as_set
    grep -q "line 8" "${CONFIG%.toml}-error.txt"
    [[ $(as_driver lidwatch status) == *"line 8"* ]]
    sed -i '$d' "$CONFIG"
}

# No driver can be made to stick here, so the unit's kill signals are swapped for one that does nothing.
stops_a_monitor_that_cannot_be_killed() {
    mkdir -p /run/systemd/system/lidwatch.service.d
    printf '[Service]\nKillSignal=SIGWINCH\nFinalKillSignal=SIGWINCH\n' >/run/systemd/system/lidwatch.service.d/deaf.conf
    systemctl daemon-reload
    systemctl --no-block restart lidwatch.service
}
