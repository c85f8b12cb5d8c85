"""`replay` and `locate`: the monitor on stored files."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

from lidwatch.cli.each import for_each
from lidwatch.cli.progress import progress_bar
from lidwatch.cli.setup import Setup
from lidwatch.errors import InputError, printable
from lidwatch.monitor import Output, reports, watch
from lidwatch.outputs.doubt import SensorDoubt
from lidwatch.outputs.lines import Narrator, json_line, still_line
from lidwatch.outputs.notices import Notices
from lidwatch.outputs.video import VideoOut
from lidwatch.sources.files import within_memory
from lidwatch.vision.choices import check_file

PROGRESS_EVERY_S = 60.0


def replay_files(setup: Setup, files: Sequence[str], video: Path | None, as_json: bool) -> None:
    setup.bundle.verify()
    with ExitStack() as stack:
        drawn = [stack.enter_context(VideoOut(video, setup.config.source.quarter_turns))] if video else []
        bar = stack.enter_context(progress_bar(prints_all_along=as_json))

        def replay(name: str) -> None:
            narrator, doubt = Narrator(PROGRESS_EVERY_S), SensorDoubt(setup.config.source.sensor)
            printer: Output = (lambda report: print(json_line(name, report))) if as_json else narrator
            if not as_json:
                print(printable(name), flush=True)
            try:
                frames = bar.track(setup.recording(name, bar.expect), Path(name).name)
                watch(reports(frames, setup.config, setup.bundle), [printer, Notices(), doubt, *drawn])
            finally:
                narrator.summarise()
            doubt.voice(name)

        if not for_each(files, partial(_in_memory, replay)):
            sys.exit(InputError.exit_status)


def locate_in_images(setup: Setup, images: Sequence[str], as_json: bool) -> None:
    def locate(name: str) -> None:
        check_file(setup.config.vision, Path(name), still=True)
        if Path(name).is_dir():
            raise InputError(f"{name}: a folder; name its pictures, or use `lidwatch replay`")
        frames = list(islice(setup.recording(name), 2))
        if len(frames) > 1:
            raise InputError(f"{name}: a recording, not a still; use `lidwatch replay`")
        doubt = SensorDoubt(setup.config.source.sensor)
        for report in reports(frames, setup.config, setup.bundle):
            print((json_line if as_json else still_line)(name, report))
            doubt(report)
        doubt.voice(name)

    setup.bundle.verify()
    with progress_bar(prints_all_along=True) as bar:
        bar.expect(len(images))
        if not for_each(bar.track(images, "Stills"), partial(_in_memory, locate)):
            sys.exit(InputError.exit_status)


def _in_memory(handle: Callable[[str], None], name: str) -> None:
    """A huge frame may be read, and then be too large to judge."""
    with within_memory(Path(name)):
        handle(name)
