"""Applies the boot file's name, time zone, SSH keys and Wi-Fi to the system, as root, at each boot."""
