"""The labeller's server, in this process."""

import contextlib
import threading

from helpers import annotations_of

from mdnb_tools.labeller.first import FirstReading
from mdnb_tools.labeller.folder import PhotoFolder
from mdnb_tools.labeller.server import Server


@contextlib.contextmanager
def served(folder, reading=FirstReading, port=0):
    photos = PhotoFolder(folder)
    photos.check_writable()
    with Server(reading(photos), port) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def pairs_of(folder):
    """The saved records, without their description of the picture."""
    return {
        photo: [{name: each[name] for name in each if name != "labelled_on"} for each in records]
        for photo, records in annotations_of(folder).items()
    }
