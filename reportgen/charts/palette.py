"""Colours, line styles and markers. A model keeps its own in every chart and table."""

from msgspec import Struct

from reportgen.results.records import Results

INK, MUTED, FAINT, RULE, WHITE = "#1c2430", "#5b6572", "#98a1ad", "#e2e6eb", "#ffffff"
# Blue against coral red survives colour blindness. In grey, correct cells are the dark ones and totals are set apart.
CORRECT, ERROR, TOTAL = "#1d5c8f", "#ee7d62", "#eceef1"

_COLOURS = (
    *("#2a62b8", "#d9730d", "#12876f", "#b8407e", "#6b4fbb", "#8a6d1b"),
    *("#2f9fd0", "#c23b2e", "#5d8a1e", "#3d4654", "#d57fb0", "#b59a00"),
)
_DASHES = ((), (4, 1.6), (1, 1.4), (5, 1.5, 1, 1.5), (2.4, 1.4))
_MARKERS = "osD^vPX"


class Look(Struct, frozen=True):
    colour: str
    dashes: tuple[float, ...] = ()
    marker: str | None = None
    width: float = 1.3


def looks(results: Results) -> dict[str, Look]:
    return looks_of([model.name for model in results.models])


def looks_of(names: list[str]) -> dict[str, Look]:
    return {
        name: Look(*(options[place % len(options)] for options in (_COLOURS, _DASHES, _MARKERS)))  # type: ignore[arg-type]
        for place, name in enumerate(names)
    }


def tint(colour: str, strength: float) -> str:
    """From white at 0 to the colour at 1."""
    channels = (int(colour[start : start + 2], 16) for start in (1, 3, 5))
    return "#" + "".join(f"{round(255 + (channel - 255) * min(max(strength, 0), 1)):02x}" for channel in channels)
