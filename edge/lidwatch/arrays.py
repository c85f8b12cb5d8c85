"""The array type that annotations use. OpenCV's stubs cannot keep a narrower one."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
