"""Trains every part of a bundle from the public data."""

import logging
import multiprocessing
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import fmean

import cv2
import torch

from lidwatch.bundle import FORMAT, Bundle, Manifest, OperatingPoints
from lidwatch.vision.thermal.vhdr import vhdr_table
from lidwatch.workbench.bundling import write_bundle
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.detector_lesson import DetectorLesson
from lidwatch.workbench.training.dictionary import build_dictionary
from lidwatch.workbench.training.export import export_lesson
from lidwatch.workbench.training.eye_lesson import EyeLesson
from lidwatch.workbench.training.landmark_lesson import LandmarkLesson
from lidwatch.workbench.training.network import Lesson, fit
from lidwatch.workbench.training.paper_tables import paper_tables
from lidwatch.workbench.training.thermal_data import ThermalData
from lidwatch.workbench.training.thermal_eye_lesson import ThermalEyeLesson
from lidwatch.workbench.training.thermal_face_lesson import ThermalFaceLesson

# The longest first, so that two workers finish together.
LESSONS: dict[str, Callable[[Corpus, Augmenter], Lesson]] = {
    "camera_landmarks": LandmarkLesson,
    "camera_eye": EyeLesson,
    "thermal_face": ThermalFaceLesson,
    "camera_detector": DetectorLesson,
    "thermal_eye": ThermalEyeLesson,
}
CAMERA_POINTS = OperatingPoints(find_face=0.9, keep_face=0.5, closed=0.9)
THERMAL_POINTS = OperatingPoints(find_face=0.95, keep_face=0.5, closed=0.65)
WORKERS = 2
REPORTS = 20


def train_net(name: str, corpus: Corpus, seed: int, effort: float) -> bytes:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    lesson = LESSONS[name](corpus, Augmenter(seed))
    steps = max(round(lesson.steps * effort), REPORTS)
    losses = fit(lesson, steps)
    for report in range(1, REPORTS + 1):
        loss = fmean(islice(losses, steps // REPORTS if report < REPORTS else None))
        logging.info("%s: %d%%, loss %.4f", name, 100 * report // REPORTS, loss)
    return export_lesson(lesson)


def train_bundle(corpus: Corpus, out: Path, names: Collection[str], seed: int, effort: float) -> None:
    """The nets that are not named are taken from the factory bundle."""
    nets = {name: Bundle().net(name) for name in LESSONS if name not in names}
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        jobs = {name: pool.submit(train_net, name, corpus, seed, effort) for name in LESSONS if name in names}
        random = Augmenter(seed)
        data = ThermalData(corpus, random)
        dictionary = build_dictionary(lambda: data.any_face(drawn_share=0.1), random)
        nets |= {name: job.result() for name, job in jobs.items()}
    tables = {"vhdr": vhdr_table()} | dictionary.tables | paper_tables(corpus, seed)
    write_bundle(
        out, Manifest(FORMAT, 1, CAMERA_POINTS, THERMAL_POINTS, dictionary.threshold, {}), nets, tables
    )
