import cmath

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lidwatch.vision.geometry import Place, Window, cut

WINDOW = Window(16, 12, span=2.0)
ROWS, COLUMNS = np.indices((1080, 1080), np.float32)


@given(st.floats(4, 320), st.floats(-3, 3), st.complex_numbers(max_magnitude=50))
def test_a_crop_of_any_size_and_roll_shows_the_points_that_it_stands_for(size, roll, shift):
    place = Place(540 + 540j + shift, cmath.rect(size, roll))
    rows, columns = np.indices((WINDOW.height, WINDOW.width))
    expected = place.to_picture((columns + 1j * rows - WINDOW.middle) / WINDOW.pixels_per_axis)
    shown = cut(COLUMNS, place, WINDOW) + 1j * cut(ROWS, place, WINDOW)
    assert np.abs(shown - expected).max() < 0.1 + 0.05 * size / WINDOW.pixels_per_axis
