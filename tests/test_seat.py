import numpy as np

from lidwatch.config import VisionSettings
from lidwatch.vision.geometry import Place
from lidwatch.vision.seat import Seat

CABIN = np.zeros((480, 854), np.uint8)
DRIVER, PASSENGER, PHANTOM = Place(620 + 130j, 58), Place(90 + 140j, 45), Place(300 + 200j, 180)


def occupied(*stays):
    """Each stay is a face, and when it comes and goes."""
    seat = Seat(VisionSettings(), 0)
    for place, start, end in stays:
        for index, t in enumerate(np.arange(start, end, 0.1)):
            assert index or seat.claim(place, CABIN, t)
            seat.take(place, t, followed=index > 0)
    return seat


def test_an_empty_seat_is_kept_for_its_driver_for_ten_minutes():
    seat = occupied((DRIVER, 0, 60))
    assert [bool(seat.claim(PASSENGER, CABIN, t)) for t in (61, 650, 670)] == [False, False, True]


def test_a_passing_phantom_does_not_cost_the_driver_their_seat():
    seat = occupied((DRIVER, 0, 5), (PHANTOM, 6, 6.5))
    assert seat.claim(DRIVER, CABIN, 7) > seat.claim(PASSENGER, CABIN, 7) == 0


def test_a_phantom_in_the_first_frame_locks_nobody_out():
    assert occupied((PHANTOM, 0, 0.05)).claim(DRIVER, CABIN, 0.1)


def test_a_driver_who_arrives_after_the_passenger_takes_over_for_good():
    assert occupied((PASSENGER, 0, 30), (DRIVER, 30, 35)).claim(PASSENGER, CABIN, 36) == 0
