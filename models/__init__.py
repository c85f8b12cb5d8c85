"""The factory bundle. It is a package only so that the wheel carries it."""
