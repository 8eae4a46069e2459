"""What `mdnb label` does."""

import contextlib
import shlex
import sys
import threading
import webbrowser
from pathlib import Path

from mdnb_tools.labeller.first import FirstReading
from mdnb_tools.labeller.folder import PhotoFolder
from mdnb_tools.labeller.second import SecondReading
from mdnb_tools.labeller.server import Server


def _note(text: str) -> None:
    print(text, file=sys.stderr)


def label(
    folder: Path, port: int, no_open: bool, second_reading: bool, agreement: bool, keep: str | None
) -> None:
    """`port` 0 is any free one, and `keep` is "agreed", "all" or None."""
    photos = PhotoFolder(folder)
    for text in photos.notes:
        _note(text)
    if not agreement:
        photos.check_writable()
    if agreement or keep:
        second = SecondReading(photos)
        if keep:
            second.keep(only_agreed=keep == "agreed")
        print(second.summary())
        return
    reading = SecondReading(photos) if second_reading else FirstReading(photos)
    with contextlib.suppress(KeyboardInterrupt), Server(reading, port) as server:
        print(server.address, flush=True)
        _note("Each answer is saved at once. To stop, press Q on the page, or Ctrl-C here.")
        if not no_open:
            # A browser that runs in the terminal returns only when it is closed.
            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        server.serve_forever(0.1)
    print(reading.summary())
    if photos.file.exists():
        # As a whole path, since a bare word could be the name of a built-in dataset.
        _note(f"Next: mdnb eval --dataset {shlex.quote(str(photos.root.absolute()))}")
