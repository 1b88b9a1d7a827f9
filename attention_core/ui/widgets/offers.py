"""Offering a figure under Export when another view draws it, or while its fold is shut."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from attention_core.figures.table import Table
from attention_core.ui.visit.exports import Offer, exports


def matrices(tables: Sequence[Table]) -> None:
    for table in tables:
        exports().figures[table.id] = Offer(table.title, partial(_chart, table))
        exports().add_matrix(table.id, table.title, table.values, table.rows, table.column_labels)


def _chart(table: Table) -> Any:
    from attention_core.figures.charts import stills  # late: Altair is slow to import

    return stills.table_chart(table)
