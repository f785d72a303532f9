"""The matplotlib figure class that charts are exported as."""

import io

from matplotlib.figure import Figure


class ChartFigure(Figure):
    """A matplotlib figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        """Return the figure as a PNG, for Jupyter, which shows a plain figure only once pyplot has made one."""
        output = io.BytesIO()
        self.savefig(output, format="png", dpi="figure")
        return output.getvalue()
