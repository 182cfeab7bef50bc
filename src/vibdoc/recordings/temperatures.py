"""A machine's temperature beside its vibration, in a message, a column of a recording or a manifest."""

import re
from unicodedata import normalize

TEMPERATURE = "temperature"  # its trend, and the channel of a reading that holds nothing else
_SCALE = r"(?:deg(?:rees?)? ?)?(c|f|k)(?:el|elsius|ahrenheit|elvin)?"
_NAME = re.compile(rf"(?!ambient|room|cpu|mcu|board)(?:[^\W\d]+ ){{0,2}}temp(?:eratur[ea]?)?(?: (?:in )?{_SCALE})?")


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", text[:200].replace("º", "°")))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def names_temperature(name: str) -> bool:
    """True of "Bearing temp (°F)" and "temperatureC", and false of the room's, the sensor chip's and a limit."""
    return bool(_NAME.fullmatch(_words(name))) and not re.search(r"(?i)alarm|alert|danger|limit|warn|trip", name)


def in_celsius(degrees: float, *written: str) -> float:
    """The first of some units or names that ends in a scale says which one it is on. With none, it is in °C."""
    scale = next((found[1] for text in written if (found := re.search(rf"(?:^| ){_SCALE}$", _words(text)))), "c")
    return {"c": degrees, "f": (degrees - 32) / 1.8, "k": degrees - 273.15}[scale]
