"""How the default pipelines use a face net: to confirm a finder's guess, and to follow the face."""

from typing import Protocol

from lidwatch.arrays import Array
from lidwatch.bundle import OperatingPoints
from lidwatch.vision.geometry import Place, inside
from lidwatch.vision.parts import Face

MAX_FITS = 3
SETTLED = 0.12  # a fit that moves less than this many eye distances needs no second look
HOPELESS = 0.03


class Fitter(Protocol):
    def fit(self, picture: Array, guess: Place) -> Face: ...


class Predictor(Protocol):
    def predict(self, picture: Array, last: Place) -> Place: ...

    def remember(self, picture: Array, place: Place) -> None: ...


class FittedTracker:
    def __init__(self, predictor: Predictor, fitter: Fitter, believe: OperatingPoints) -> None:
        self._predictor, self._fitter, self._believe = predictor, fitter, believe

    def confirm(self, picture: Array, guess: Place) -> Face | None:
        return self._settle(picture, guess, self._believe.find_face, least_fits=2)

    def start(self, picture: Array, face: Face) -> None:
        self._place = face.place
        self._predictor.remember(picture, face.place)

    def follow(self, picture: Array) -> Face | None:
        face = self._settle(picture, self._predictor.predict(picture, self._place), self._believe.keep_face)
        if face:
            self.start(picture, face)
        return face

    def _settle(self, picture: Array, guess: Place, confidence: float, least_fits: int = 1) -> Face | None:
        for fits in range(1, MAX_FITS + 1):
            face = self._fitter.fit(picture, guess)
            if face.confidence < HOPELESS or face.place.size < 4 or not inside(face.place.centre, picture):
                return None
            moved = abs(guess.to_local(face.place.centre)) + abs(face.place.axis / guess.axis - 1)
            if fits >= least_fits and moved < SETTLED:
                break
            guess = face.place
        return face if face.confidence >= confidence else None
