"""`mdnb models` and `mdnb models check`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import one_model


def add_to(commands: Any) -> None:
    parser = flags.command(commands, "models", run, "List the built-in models, or check one.")
    actions = parser.add_subparsers(metavar="ACTION")
    summary = "Try a model on a real photograph with true depth."
    parser = flags.command(actions, "check", check, summary, *flags.ONE_MODEL)
    parser.add_argument("model", metavar="M", help=flags.MODEL)


def run(_: Namespace) -> None:
    from mdnb.models.catalog import CATALOG, needs
    from mdnb.report.formats import columns

    rows = [
        [name, f"{e.millions:,.0f} M", e.kind, e.verified, e.licence, needs(e)]
        for name, e in CATALOG.items()
    ]
    print(columns([["name", "size", "output", "verified", "licence", "needs"], *rows]))


def check(given: Namespace) -> int:
    from mdnb.apps.modelcheck import check_model

    failed = False
    for finding in check_model(*one_model(given)):
        outcome = "ok" if finding.passed else "FAILED"
        print(f"{outcome:6}  {finding.check:9}  {finding.detail}", flush=True)
        failed |= not finding.passed
    return int(failed)
