"""`mdnb models` and `mdnb models check`."""

from typing import Any

from click import argument, get_current_context, group

from mdnb_tools.cli import flags

_NEEDS = {
    "transformer": "models extra",
    "marigold": "diffusion extra",
    "saved": "its own environment",
}


@group(invoke_without_command=True)
def models() -> None:
    """List the built-in models, or check one."""
    from mdnb.models.catalog import CATALOG, MAKERS
    from mdnb_tools.tables import columns

    rows = []
    for name, entry in CATALOG.items():
        needs = _NEEDS.get(entry.adapter) or f"git+https://github.com/{MAKERS[entry.repository][2]}"
        size = f"{entry.millions:,.0f} M"
        rows.append([name, size, entry.kind, entry.verified, entry.licence, needs])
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
