"""The figure that a chart is drawn on."""

import io

from matplotlib.figure import Figure


class ChartFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a figure by itself only once pyplot has made one."""
        output = io.BytesIO()
        self.savefig(output, format="png", dpi="figure")
        return output.getvalue()
