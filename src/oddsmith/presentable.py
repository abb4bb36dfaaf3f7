"""What every result can do. The imports wait, so Matplotlib loads only for a picture."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Presentable:
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this result as JSON, for `od.load` and `oddsmith report`."""
        from oddsmith.saving.files import Saved, save

        save(Saved(self), path)

    def plot(self, ax: "Axes | None" = None, *, kind: str | None = None) -> "Axes":
        """Draw on `ax`, or on a new figure. A `kind` that does not suit lists those that do."""
        from oddsmith.report.plots.drawing import plot

        return plot(self, ax, kind)

    def _repr_html_(self) -> str:
        from oddsmith.report.pages.rendering import fragment

        return fragment(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
