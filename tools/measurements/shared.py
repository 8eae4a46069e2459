"""What several of these scripts do."""

import itertools

from measure import write_about

from mdnb.io.files import bundled, write_atomically


def combinations(grid):
    """Every way to choose one value for each setting."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def store_tables(name, tables, **facts):
    """Each table as a CSV file in the folder `name` of `data/measured`, which the book reads."""
    folder = bundled("data/measured") / name
    for stem, table in tables.items():
        content = table.to_csv(index=False, float_format="%.4g")
        write_atomically(folder / f"{stem}.csv", content.encode())
    write_about(folder, **facts)
