"""Failures that a user can act on. Each message names its cause."""


class LidwatchError(Exception):
    """Something outside the program went wrong: a sensor, a pin, a disk."""

    exit_status = 1


class InputError(LidwatchError):
    """A file or setting that the user named cannot be used."""

    exit_status = 2


class UpdateError(LidwatchError):
    """An update did not happen. The bundle before it is still there."""


class PinError(LidwatchError):
    """A GPIO pin cannot be driven."""


class SensorError(LidwatchError):
    """A sensor gives no usable frames. `cause` is one word; the message adds what to check."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def in_one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).splitlines())


def printable(text: str) -> str:
    """A name or a message must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
