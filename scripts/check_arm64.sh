#!/bin/bash
# Usage, as root: scripts/check_arm64.sh bookworm|trixie WORK_FOLDER RECORDING...
# With that Debian's arm64 Python under qemu-user: resolves requirements.txt to wheels, then compares
# `replay` with this machine's. Needs debootstrap, qemu-user and the checkout's .venv.
# DEBIAN_MIRROR and pip's own variables are optional.
set -euo pipefail

suite=${1:?bookworm or trixie} work=$(mkdir -p "${2:?a work folder}" && realpath "$2")
: "${3:?at least one recording}"
recordings=("${@:3}")
checkout=$(realpath "$(dirname "$0")/..")
# shellcheck source=deploy/common.sh
source "$checkout/deploy/common.sh"
root=$work/arm64-$suite
site=$root/site
native=$checkout/.venv/bin/python

# The packages are only unpacked, so the kernel need not be taught to run arm64 programs.
if [[ ! -d $root ]]; then
    rm -rf "$root.new"
    debootstrap --foreign --arch=arm64 --variant=minbase --include=python3-numpy,python3-pip,libopenblas0-pthread \
        "$suite" "$root.new" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$work/debootstrap-arm64-$suite.log"
    for package in "$root.new"/var/cache/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -C "$root.new" --keep-directory-symlink -x
    done
    mv "$root.new" "$root"
fi

# The processor of a Pi 4. LiteRT crashes on this machine's own cpuinfo, to which debootstrap leaves a link.
if [[ -L $root/proc ]]; then rm "$root/proc"; fi
mkdir -p "$root/proc"
for ((core = 0; core < $(nproc --all); core++)); do
    printf '%s\t: %s\n' processor "$core" "CPU implementer" 0x41 "CPU architecture" 8 "CPU variant" 0x0 \
        "CPU part" 0xd08 "CPU revision" 3
    echo
done >"$root/proc/cpuinfo"

arm64() {
    qemu-aarch64 -cpu cortex-a72 -L "$root" -E LD_LIBRARY_PATH="$root/usr/lib/aarch64-linux-gnu/openblas-pthread" \
        -E PYTHONPATH="$site" "$root/usr/bin/python3" -s "$@"
}

rm -rf "$site" "$root/sources" "$root/wheel"
copy_sources "$checkout" "$root/sources"
"$native" -m pip wheel --quiet --no-deps --wheel-dir="$root/wheel" "$root/sources"
arm64 -m pip install --quiet --root-user-action=ignore --no-compile \
    --only-binary=:all: --target="$site" --report="$root/report.json" \
    --requirement "$checkout/requirements.txt" "$root"/wheel/lidwatch-*.whl
"$native" - "$root/report.json" <<'PYTHON'
import json, sys

report = json.load(open(sys.argv[1]))
assert report["environment"]["platform_machine"] == "aarch64"
wheels = {item["download_info"]["url"].rpartition("/")[2]: item["requested"] for item in report["install"]}
if unpinned := [name for name, requested in wheels.items() if not requested]:
    sys.exit(f"not pinned in requirements.txt: {unpinned}")
print(f"Python {report['environment']['python_version']}: {len(wheels) - 1} pinned wheels, of which for aarch64:")
print(*(f"  {name}" for name in sorted(wheels) if "aarch64" in name), sep="\n")
PYTHON
rm -r "$site"/numpy* # the device uses apt's

arm64 -m lidwatch replay --json "${recordings[@]}" >"$root/arm64.jsonl"
"$native" -m lidwatch replay --json "${recordings[@]}" >"$root/native.jsonl"
"$native" - "$root/native.jsonl" "$root/arm64.jsonl" <<'PYTHON'
import json, sys
from itertools import groupby

# ffmpeg's colour conversion differs by a few grey levels between processors, so a video's alert may move a little.
TOLERANCE_S = 0.1


def changes(lines):
    runs = groupby(lines, lambda line: (line["file"], line["alert"], line["cause"]))
    return [(what, next(run)["t"]) for what, run in runs]


native, arm64 = ([json.loads(line) for line in open(path)] for path in sys.argv[1:])
for file in dict.fromkeys(line["file"] for line in native):
    pairs = [pair for pair in zip(native, arm64, strict=True) if pair[0]["file"] == file]
    differing = {field: sum(a[field] != b[field] for a, b in pairs) for field in ("alert", "state")}
    print(f"{file}: of {len(pairs)} frames, these differ: {differing}")
ours, theirs = changes(native), changes(arm64)
if not (alerts := sum(what[1] != "none" for what, _ in ours)):
    sys.exit("these recordings raise no alert, so they show nothing")
if [what for what, _ in ours] != [what for what, _ in theirs]:
    sys.exit(f"the alerts differ:\n{ours}\n{theirs}")
apart = max(abs(a - b) for (_, a), (_, b) in zip(ours, theirs))
print(f"the same {alerts} alerts, starting and ending at most {apart:.2f} s apart")
sys.exit(apart > TOLERANCE_S)
PYTHON
