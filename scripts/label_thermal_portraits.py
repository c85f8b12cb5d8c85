"""Prints model-made eye positions for the unlabelled thermal portraits, as training reads them.

A portrait is kept only where it and its mirror image give the same two eyes, facing the sensor.
"""

from pathlib import Path

import click
import cv2

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.monitor import reports
from lidwatch.sources.frame import Frame
from lidwatch.workbench.corpus import THERMAL_PORTRAITS, Corpus
from lidwatch.workbench.measures import both_eyes_within

AGREEMENT = 0.08  # of the eye distance
FRONTAL_DEGREES = 12


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    bundle = Bundle()
    print("set,file,x1,y1,x2,y2")
    for name in THERMAL_PORTRAITS:
        for file, picture in Corpus(data).stills(name).items():
            plain, mirrored = (
                next(reports([Frame(pixels, 0, "thermal")], Config(), bundle))
                for pixels in (picture, cv2.flip(picture, 1))
            )
            face = plain.observation.face
            if (
                face is None
                or plain.status.state != "open"
                or max(abs(face.yaw), abs(face.pitch)) > FRONTAL_DEGREES
            ):
                continue
            (left, right), edge = face.eyes, picture.shape[1] - 1
            if both_eyes_within(mirrored, (edge - right.conjugate(), edge - left.conjugate()), AGREEMENT):
                print(f"{name},{file},{left.real:.1f},{left.imag:.1f},{right.real:.1f},{right.imag:.1f}")


if __name__ == "__main__":
    main()
