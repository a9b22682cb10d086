"""Formats rows of results as Markdown tables."""

from typing import Any

Row = dict[str, Any]


def shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return "none"
    rounded = float(f"{value:.3g}")
    if isinstance(value, int) or abs(rounded) >= 1000:
        return f"{value if isinstance(value, int) else rounded:,.0f}"
    return f"{value:.0e}" if 0 < abs(value) < 1e-3 else f"{rounded:g}"


def markdown(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [columns, *([shown(row.get(column, "")) for column in columns] for row in rows)]
    lines = ["| " + " | ".join(line) + " |" for line in cells]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]]) + "\n"
