"""`mdnb label`."""

import contextlib
import shlex
import threading
import webbrowser
from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note


def add_to(commands: Any) -> None:
    parser = flags.command(commands, "label", run, "Label pairs on your own photos, in a browser.")
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=flags.path, help="photos, loose or under images/")
    add(
        "--port",
        type=flags.between(int, 0, 65535),
        default=0,
        help="where to serve the page (default: any free port)",
    )
    add("--no-open", action="store_true", help="print the address, but open no browser")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--second-reading", action="store_true", help="answer the same pairs again, blind")
    add("--agreement", action="store_true", help="print how far the two readings agree")
    add(
        "--keep",
        choices=("agreed", "all"),
        help="mark the pairs whose readings differ as unsure, or give them their labels back",
    )


def run(given: Namespace) -> None:
    from mdnb_tools.labeller.first import FirstReading
    from mdnb_tools.labeller.folder import PhotoFolder
    from mdnb_tools.labeller.second import SecondReading
    from mdnb_tools.labeller.server import Server

    folder = PhotoFolder(given.folder)
    for text in folder.notes:
        note(text)
    if given.agreement or given.keep:
        second = SecondReading(folder)
        if given.keep:
            second.keep(only_agreed=given.keep == "agreed")
        print(second.summary())
        return
    reading = SecondReading(folder) if given.second_reading else FirstReading(folder)
    with contextlib.suppress(KeyboardInterrupt), Server(reading, given.port) as server:
        print(server.address, flush=True)
        note("Each answer is saved at once. To stop, press Q on the page, or Ctrl-C here.")
        if not given.no_open:
            # A browser that runs in the terminal returns only when it is closed.
            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        server.serve_forever(0.1)
    print(reading.summary())
    if folder.file.exists():
        # As a whole path, since a bare word could be the name of a built-in dataset.
        note(f"Next: mdnb eval --dataset {shlex.quote(str(folder.root.absolute()))}")
