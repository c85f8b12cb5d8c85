# For rpi-image-gen v2.8.0. build.sh runs it.
include:
  file: trixie-minbase-ab.yaml

device:
  layer: rpi4
  hostname: lidwatch
  # The account has no password, so its SSH key is the one credential. An upgrade needs root.
  user1sudo: nopasswd

# An upgrade has to fit the partitions of the cards in service, so leave these as they are.
image:
  name: lidwatch
  boot_part_size: 192M
  system_part_size: 3G
  data_part_size: 4G

ssh:
  pubkey_only: y

# The rules that hold everywhere, until the boot file names a country.
ieee80211:
  regdom: "00"

layer:
  app: lidwatch
