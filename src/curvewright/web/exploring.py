"""The questions that need no model: the file's columns and rows, η, interpolants, discovery."""

from dataclasses import replace
from typing import Any

import curvewright as cw
from curvewright.formula.printing import name_text
from curvewright.show.figures.explored import interpolant_figure, ratio_figure
from curvewright.tables.display import titled
from curvewright.tables.frames import Frame
from curvewright.web import blocks, calls, figures
from curvewright.web.blocks import Block
from curvewright.web.panels import typed_values
from curvewright.web.work import Work

_PAGE_ROWS, _PAGE_COLUMNS = 100, 50


def columns(work: Work) -> dict[str, Any]:
    """With the first choice of x and y: the columns called so, or else the first numeric ones."""
    table, count = work.table, calls.row_count(work.table)
    numeric = [name for name, values in table.items() if values.dtype.kind in "fiuMm"]
    x, y = (Frame(table).find(letter) for letter in "xy")
    spare = [name for name in dict.fromkeys([*numeric, *table]) if name not in (x, y)]
    if len(table) < 2:
        raise cw.InputError("Only one column was found, and a curve needs two: x and y.")
    x = x or spare.pop(0)
    described = [
        {
            "name": n,
            "label": titled(n, table.units),
            "spelled": name_text(n),
            "numeric": n in numeric,
        }
        for n in table
    ]
    size = blocks.paragraph(f"{count:,} rows and {len(table):,} columns were read.")
    shown = [size, *blocks.notes(table.notes)]
    return {
        "columns": described, "x": x, "y": y or spare[0], "count": count, "blocks": shown,
        "remarks": len(table.notes),
    }  # fmt: skip


def rows(work: Work) -> dict[str, Any]:
    table, first = work.table, work.details.first_row
    names, end = list(table)[:_PAGE_COLUMNS], first + _PAGE_ROWS
    return {
        "header": [titled(name, table.units) for name in names],
        "rows": blocks.cells({name: table[name] for name in names}, slice(first, end)),
        "first": first,
        "earlier": max(first - _PAGE_ROWS, 0) if first else None,
        "later": end if end < calls.row_count(table) else None,
    }


def _points(work: Work) -> dict[str, Any]:
    """The arguments for the rows in use: with groups, those of the group that is shown."""
    table, setup = work.table, work.setup
    where = calls.kept_rows(table, setup.left_out)
    if setup.by:
        within = calls.in_group(table, setup.by, work.group)
        where = within if where is None else where & within
    return {"x": setup.x, "y": setup.y, "data": table, "where": where}


def eta(work: Work) -> list[Block]:
    counts = calls.noise(work.setup).get("counts")
    ratio = cw.correlation_ratio(**_points(work), counts=counts, level=work.details.level)
    report = ratio._report()
    figure = figures.for_page(ratio_figure(ratio))
    figure["layout"]["annotations"] = []  # its title repeats the figures below it
    return [
        {"kind": "figure", "figure": figure},
        blocks.heading(report.heading[0]),
        blocks.facts(report.figures),
        *(blocks.paragraph(line.replace("  ", ": ", 1)) for line in report.heading[1:]),
        *blocks.notes(report.notes),
        blocks.heading("Class means"),
        *blocks.table(ratio.means),
    ]


def interpolate(work: Work) -> list[Block]:
    curve = cw.interpolate(**_points(work), method=work.details.interpolant)
    figure = replace(interpolant_figure(curve), title="")  # it repeats a note below
    shown = [{"kind": "figure", "figure": figures.for_page(figure)}]
    if len(places := typed_values(work.details.between, work.table[work.setup.x])):
        shown += blocks.table(cw.Table(curve.table(places, derivative=True)))  # less its notes
    return shown + blocks.notes(curve.notes)


def discover(work: Work) -> dict[str, Any]:
    noise = calls.noise(work.setup)
    is_plain = noise.pop("sigma_x", None) is None and work.setup.loss == "squares"
    ranking = cw.discover(**_points(work), **noise, progress=False)
    table = ranking.table()
    models = [
        {"name": name, "formula": formula, "weight": weight, "share": f"{weight:.0%}"}
        for name, formula, weight in zip(
            *(table[key].tolist() for key in ("model", "formula", "weight")), strict=True
        )
    ]
    about = "Best first, each with its share of the belief. The arrow keys step through them."
    about += " They are ranked by least squares in y." * (not is_plain)
    about += " They are ranked on the group that is shown." * bool(work.setup.by)
    return {"models": models, "about": about, "blocks": blocks.notes(ranking.notes)}
