"""Results that are tables."""

from typing import Any

from fastbn._runtime.errors import InputError
from fastbn._runtime.files import PathLike
from fastbn._runtime.stored import Stored


class Tabular(Stored):
    """A result that gives its `_columns`, and so becomes a data frame or a file."""

    def _columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """The result as a `pandas.DataFrame`.

        Examples:
            >>> list(bn.edge_strength("[Flu][Cough|Flu]", "examples/clinic.csv").to_pandas().columns)
            ['parent', 'child', 'score_loss', 'information', 'sign']
        """
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas: pip install pandas. Or save as a .csv file.") from None
        return pandas.DataFrame(self._columns())

    def save(self, path: PathLike) -> None:
        """Write the rows of `to_pandas`, which needs no pandas.

        Args:
            path: a .csv or .tsv file, either of them .gz, or a .parquet file.

        Examples:
            >>> bn.edge_strength("[Flu][Cough|Flu]", "examples/clinic.csv").save("strength.csv")
        """
        from fastbn._data.write import write_labels

        write_labels(self._columns(), path)
