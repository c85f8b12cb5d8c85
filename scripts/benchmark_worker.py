"""One contender of benchmark.py. It imports only that one's libraries, so it runs in either environment."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Step = Callable[[Any, float], Any]  # takes a picture and its time
DLIB_EVERY = 10  # it keeps nothing from frame to frame, and is slow, so a sample tells its cost


def lidwatch(task: str) -> Step:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    from lidwatch.bundle import Bundle
    from lidwatch.config import Config
    from lidwatch.monitor import reports
    from lidwatch.sources.frame import Frame

    inbox: list[Frame] = []
    watching = reports(iter(inbox.pop, None), Config(), Bundle())

    def step(picture: Any, t: float) -> object:
        inbox.append(Frame(picture, t, "thermal" if picture.ndim == 2 else "camera"))
        return next(watching)

    return step


def facemesh(task: str) -> Step:
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh()
    return lambda picture, t: mesh.process(picture)


def landmarker(task: str) -> Step:
    import mediapipe

    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model_asset_path=task),
        vision.RunningMode.VIDEO,
        output_face_blendshapes=True,
    )
    model = vision.FaceLandmarker.create_from_options(options)
    return lambda picture, t: model.detect_for_video(
        mediapipe.Image(mediapipe.ImageFormat.SRGB, picture), round(t * 1000)
    )


def dlib(task: str) -> Step:
    import dlib
    import face_recognition_models

    detect, fit = (
        dlib.get_frontal_face_detector(),
        dlib.shape_predictor(face_recognition_models.pose_predictor_model_location()),
    )
    return lambda picture, t: [fit(picture, box) for box in list(detect(picture, 0))[:1]]


CONTENDERS = {contender.__name__: contender for contender in (lidwatch, facemesh, landmarker, dlib)}


def time_frames(who: str, task: str, folder: str) -> dict[str, float]:
    """CPU over all threads, and time on the clock. A clip's first frame loads the models, and is left out."""
    cpu, wall = [], []
    for times in sorted(Path(folder).glob("*.t.npy")):
        step = CONTENDERS[who](task)
        import numpy as np

        pictures = np.load(
            times.with_name(times.name.replace(".t.", ".own." if who == "lidwatch" else ".rgb."))
        )
        timed = list(zip(pictures, np.load(times).tolist(), strict=True))[
            :: DLIB_EVERY if who == "dlib" else 1
        ]
        step(*timed[0])
        for picture, t in timed[1:]:
            cpu_before, wall_before = time.process_time(), time.perf_counter()
            step(picture, t)
            cpu.append(time.process_time() - cpu_before)
            wall.append(time.perf_counter() - wall_before)
    return {
        "count": len(cpu),
        "cpu_ms": 1000 * sum(cpu) / len(cpu),
        "p99_ms": 1000 * sorted(wall)[len(wall) * 99 // 100],
    }


def footprint(who: str, task: str, video: str) -> dict[str, float]:
    """Peak memory while playing a video, and the time from the first import to the first result."""
    started = time.perf_counter()
    finished: list[float] = []
    step = CONTENDERS[who](task)
    import cv2

    capture = cv2.VideoCapture(video, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (frame := capture.read())[0]:
        step(
            frame[1] if who == "lidwatch" else cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB),
            len(finished) / 30,
        )
        finished.append(time.perf_counter())
    # Not getrusage: its peak is inherited from the parent process.
    [peak_kb] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {"peak_mb": int(peak_kb) / 1024, "start_s": finished[0] - started}


def blink_scores(who: str, task: str, *videos: str) -> dict[str, list[float | None]]:
    """Face Landmarker's mean blink score in each frame, or None where it sees no face."""
    import cv2

    scores: dict[str, list[float | None]] = {video: [] for video in videos}
    for video, found in scores.items():
        step, capture = CONTENDERS[who](task), cv2.VideoCapture(video)
        while (frame := capture.read())[0]:
            faces = step(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB), len(found) / 30).face_blendshapes
            blinks = [
                shape.score for face in faces for shape in face if shape.category_name.startswith("eyeBlink")
            ]
            found.append(sum(blinks) / 2 if blinks else None)
    return scores


if __name__ == "__main__":
    jobs: dict[str, Callable[..., object]] = {
        "time": time_frames,
        "footprint": footprint,
        "blinks": blink_scores,
    }
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
