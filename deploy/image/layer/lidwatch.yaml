# METABEGIN
# X-Env-Layer-Name: lidwatch
# X-Env-Layer-Category: app
# X-Env-Layer-Desc: The lidwatch driver monitor, as a service.
# X-Env-Layer-Version: 1.0.0
# X-Env-Layer-Requires: trixie-minbase,rpi-boot-firmware
#
# X-Env-VarPrefix: lidwatch
#
# X-Env-Var-sources: ${DIRECTORY}/../../..
# X-Env-Var-sources-Desc: The checkout of lidwatch to install.
# X-Env-Var-sources-Required: n
# X-Env-Var-sources-Valid: string
# X-Env-Var-sources-Set: y
# METAEND
---
mmdebstrap:
  packages:
    - avahi-daemon
    - bash-completion
    - ca-certificates
    - dbus
    - gpsd
    - iw
    - libnss-myhostname
    - libopenblas0-pthread
    - python3-lgpio
    - python3-numpy
    - python3-picamera2
    - python3-venv
    - raspi-utils
    - rsync
    - systemd
    - tzdata
    - zstd
  customize-hooks:
    - bash "$IGconf_lidwatch_sources/deploy/image/customize.sh" "$1" "$IGconf_device_user1"
