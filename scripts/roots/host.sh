# shellcheck shell=bash disable=SC2034
# Makes Debian roots, and runs or boots them with systemd-nspawn. Expects $work and $suite.
# DEBIAN_MIRROR, PIP_INDEX_URL and PIP_CERT are optional.

CHECKOUT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
root=${work:?}/root-${suite:?}
container=
GUEST=(bash /checkout/scripts/roots/guest.sh)

NSPAWN=(systemd-nspawn --quiet --directory="$root" --register=no --keep-unit --link-journal=no
    --timezone=off --console=pipe --bind-ro="$CHECKOUT:/checkout")
export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1

fresh_root() {
    local base=$work/base-$suite
    if [[ ! -d $base ]]; then
        rm -rf "$base.new"
        debootstrap --variant=minbase --include=ca-certificates,dbus,systemd,systemd-sysv \
            "$suite" "$base.new" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$work/debootstrap-$suite.log"
        mv "$base.new" "$base"
    fi
    rm -rf --one-file-system "$root"
    cp -a "$base" "$root"
    if [[ -n ${PIP_CERT:-} ]]; then cp "$PIP_CERT" "$root/etc/pip-cert.pem"; fi
    printf '%s\n' "[global]" ${PIP_CERT:+"cert = /etc/pip-cert.pem"} \
        ${PIP_INDEX_URL:+"index-url = $PIP_INDEX_URL"} >"$root/etc/pip.conf"
}

# With the network, and without systemd.
unbooted() { "${NSPAWN[@]}" --as-pid2 --resolv-conf=copy-host "$@" </dev/null; }

# With systemd, and with no network but a loopback of its own. Without bpf, IPAddressDeny= is ignored.
# shellcheck disable=SC2120
boot() {
    "${NSPAWN[@]}" --boot --private-network --resolv-conf=off --system-call-filter=bpf "$@" </dev/null \
        &>>"$work/console-$suite.log" &
    container=$!
    until init=$(pgrep --parent "$container" --exact systemd) && [[ -S /proc/$init/root/run/systemd/private ]]; do
        kill -0 "$container"
        sleep 0.2
    done
    inside systemctl is-system-running --wait &>/dev/null || true
}

inside() { nsenter --target "$init" --all --root --wd env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin "$@"; }

# Every process dies at once and /run is lost. Unlike a real cut, it spares the page cache.
cut_power() {
    [[ -n $container ]] || return 0
    pkill -KILL --parent "$container" || true
    wait "$container" || true
    container=
}
trap cut_power EXIT
