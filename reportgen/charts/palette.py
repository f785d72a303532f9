"""Colours, line styles and markers. A model keeps its own in every chart and table."""

import bisect

from msgspec import Struct

from reportgen.report.model_colours import MODEL_COLOURS, MODEL_MARKERS
from reportgen.results.records import Results

INK, MUTED, FAINT, RULE, WHITE = "#1c2430", "#5b6572", "#98a1ad", "#e2e6eb", "#ffffff"
# Blue against coral red survives colour blindness. In grey, correct cells are the dark ones and totals are set apart.
CORRECT, ERROR, TOTAL = "#1d5c8f", "#ee7d62", "#eceef1"
DARK_PAPER = "#161616"
MIN_MODEL_CONTRAST = 6.5  # on dark paper, where a dim line is soon lost

_DASHES = ((), (4, 1.6), (1, 1.4), (5, 1.5, 1, 1.5), (2.4, 1.4))
_MARKERS = "osD*>PX"  # matplotlib's names for MODEL_MARKERS


class Look(Struct, frozen=True):
    """The plot style of a line or a series: colour, dash pattern, marker and line width."""

    colour: str
    dashes: tuple[float, ...] = ()
    marker: str | None = None
    width: float = 1.3

    @property
    def symbol(self) -> str:
        """The marker as a character."""
        return MODEL_MARKERS[_MARKERS.index(self.marker or "o")]


def model_looks(results: Results) -> dict[str, Look]:
    """Return the plot style of each model in the results, by name."""
    return looks_by_name([model.name for model in results.models])


def looks_by_name(names: list[str]) -> dict[str, Look]:
    """Return a plot style for each name, cycling through the colours, dashes and markers in order."""
    return {
        name: Look(*(options[index % len(options)] for options in (MODEL_COLOURS, _DASHES, _MARKERS)))  # type: ignore[arg-type]
        for index, name in enumerate(names)
    }


def tint(colour: str, strength: float) -> str:
    """Return a mix of white and the colour: white at strength 0, the colour itself at 1."""
    return "#" + "".join(
        f"{round(255 + (channel - 255) * min(max(strength, 0), 1)):02x}" for channel in _channels(colour)
    )


def dark_mode_colour(colour: str) -> str:
    """Return the colour's counterpart for dark mode.

    It has the same hue, and stands out from dark paper as far as the colour does from white. So any two keep their
    contrast.
    """
    contrast = _brightness(_channels(WHITE)) / _brightness(channels := _channels(colour))
    if colour in MODEL_COLOURS:
        contrast = max(contrast, MIN_MODEL_CONTRAST)

    def shifted(by: int) -> list[int]:
        return [min(max(channel + by, 0), 255) for channel in channels]

    wanted, shifts = contrast * _brightness(_channels(DARK_PAPER)), range(-255, 256)
    index = bisect.bisect_left(shifts, wanted, hi=len(shifts) - 1, key=lambda by: _brightness(shifted(by)))
    return "#" + "".join(f"{channel:02x}" for channel in shifted(shifts[index]))


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def _brightness(channels: list[int]) -> float:
    """Return WCAG's relative luminance plus 0.05. The contrast of two colours is the ratio of these."""
    red, green, blue = (
        channel / 3294.6 if channel <= 10 else ((channel / 255 + 0.055) / 1.055) ** 2.4 for channel in channels
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
