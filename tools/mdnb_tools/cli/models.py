"""`mdnb models` and `mdnb models check`."""

from typing import Any

from click import argument, get_current_context, group

from mdnb_tools.cli import flags


@group(invoke_without_command=True)
def models() -> None:
    """List the built-in models, or check one."""
    from mdnb.models.catalog import CATALOG, needs
    from mdnb_tools.tables import columns

    rows = [
        [name, f"{e.millions:,.0f} M", e.kind, e.verified, e.licence, needs(e)]
        for name, e in CATALOG.items()
    ]
    if not get_current_context().invoked_subcommand:
        print(columns([["name", "size", "output", "verified", "licence", "needs"], *rows]))


@models.command()
@argument("spec", metavar="MODEL")
@flags.one_pass
def check(spec: str, **running: Any) -> int:
    """Try a model on a real photograph with true depth."""
    from mdnb_tools.modelcheck import check_model

    failed = False
    for finding in check_model(*flags.one_model(spec, **running)):
        outcome = "ok" if finding.passed else "FAILED"
        print(f"{outcome:6}  {finding.check:9}  {finding.detail}", flush=True)
        failed |= not finding.passed
    return int(failed)
