"""`replay` and `locate`: the monitor on stored files."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from lidwatch.cli.each import for_each
from lidwatch.cli.setup import Setup
from lidwatch.errors import InputError
from lidwatch.monitor import Output, reports, watch
from lidwatch.outputs.lines import Narrator, json_line, still_line
from lidwatch.outputs.notices import Notices
from lidwatch.outputs.video import VideoOut
from lidwatch.vision.choices import check_file

PROGRESS_EVERY_S = 60.0


def replay_files(setup: Setup, files: Sequence[str], video: Path | None, as_json: bool) -> None:
    if video and video.exists() and any(Path(name).exists() and video.samefile(name) for name in files):
        raise InputError(f"{video}: --video would overwrite a recording that is being replayed")
    setup.bundle.verify()
    with ExitStack() as stack:
        drawn = [stack.enter_context(VideoOut(video, setup.config.source.quarter_turns))] if video else []

        def replay(name: str) -> None:
            narrator = Narrator(PROGRESS_EVERY_S)
            printer: Output = (lambda report: print(json_line(name, report))) if as_json else narrator
            if not as_json:
                print(name, flush=True)
            try:
                stream = reports(setup.recording(name), setup.config, setup.bundle)
                watch(stream, [printer, Notices(), *drawn])
            finally:
                narrator.summarise()

        if not for_each(files, replay):
            sys.exit(InputError.exit_status)


def locate_in_images(setup: Setup, images: Sequence[str], as_json: bool) -> None:
    def locate(name: str) -> None:
        check_file(setup.config.vision, Path(name), still=True)
        frames = list(islice(setup.recording(name), 2))
        if len(frames) > 1:
            raise InputError(f"{name}: a recording, not a still; use `lidwatch replay`")
        for report in reports(frames, setup.config, setup.bundle):
            print((json_line if as_json else still_line)(name, report))

    setup.bundle.verify()
    if not for_each(images, locate):
        sys.exit(InputError.exit_status)
