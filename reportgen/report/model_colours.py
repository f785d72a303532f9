"""Each model's colour and marker, which it keeps in every chart and table."""

MODEL_COLOURS = (
    *("#2a62b8", "#d9730d", "#12876f", "#b8407e", "#6b4fbb", "#8a6d1b"),
    *("#2f9fd0", "#c23b2e", "#5d8a1e", "#3d4654", "#d57fb0", "#b59a00"),
)
MODEL_MARKERS = "●■◆★►+×"  # not ▲ or ▼, which mean better and worse


def model_colours(names: list[str]) -> dict[str, str]:
    """Return each model's colour, by its position among the names."""
    return {name: MODEL_COLOURS[index % len(MODEL_COLOURS)] for index, name in enumerate(names)}


def model_markers(names: list[str]) -> dict[str, str]:
    """Return each model's marker, by its position among the names."""
    return {name: MODEL_MARKERS[index % len(MODEL_MARKERS)] for index, name in enumerate(names)}
