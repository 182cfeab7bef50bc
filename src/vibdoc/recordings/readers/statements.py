"""What a file says about its samples, in a header's lines or in named scalars: rate, speed, unit, place and time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from vibdoc.core import dates
from vibdoc.core.decibels import decibels_in
from vibdoc.core.errors import VibdocError
from vibdoc.core.forms import Form, says_envelope, says_spectrum
from vibdoc.core.numbers import RATE, SECONDS, SENSITIVITY, SPEED, Scale, stems_and_units
from vibdoc.core.units import Amplitude, canonical_unit, is_other_unit, split_amplitude, unit_in_name
from vibdoc.core.wording import quoted
from vibdoc.recordings.temperatures import in_celsius, names_temperature

LEAST_BARE_RPM = 100  # a smaller speed with no unit may as well be in Hz, or a percentage
_LEAST_BARE_RATE_HZ = 60  # a smaller rate with no unit is more likely in kHz, or from an interval in ms
_BIT_DEPTHS = (8, 10, 12, 13, 14, 16, 20, 24, 32)  # which "resolution" may be too

_FMAX = replace(RATE, what="frequency limit", sizes={**RATE.sizes, "cpm": 1 / 60, "kcpm": 1e3 / 60})
_SCALE_FACTOR = Scale("scale factor", "", {"": 1.0}, usual=(0, 100))

_FREQUENCY = r"(fft)?(f|freq|frequency)"
# Names in lower-case letters and digits. One that starts with .* may follow other words.
_NUMBER_NAMES: dict[str, tuple[str, Scale]] = {
    "rate": (
        r"fs|sr|fsamp|fsample|odr|samplespersecond|.*(échantillonnage|demuestreo)"
        r"|(?!tach|original).*((sampl(e|ing)|samp|scan|outputdata|abtast)(rate|freq(uency|uenz)?))",
        RATE,
    ),
    "interval": (r"dt|deltat|deltax|x?increment|xincr|timestep|.*(sampl(e|ing)(interval|period))|tinterval", SECONDS),
    "some rate": (r"rate", RATE),
    "some interval": (r"interval|period", SECONDS),
    "fmax": (rf"frequencylimit|{_FREQUENCY}(max|end|stop)|(max|maximum|end|stop){_FREQUENCY}", _FMAX),
    "fmin": (rf"{_FREQUENCY}(min|start)|(min|minimum|start){_FREQUENCY}|f0|starthz", replace(_FMAX, allows_zero=True)),
    "line spacing": (
        rf"df|delta{_FREQUENCY}|{_FREQUENCY}(step|res|resolution|interval|increment|spacing)|resolution"
        r"|(bin|line)(width|size|spacing)|hzper(bin|line)|stephz",
        replace(_FMAX, what="line spacing", usual=(0.001, 100)),
    ),
    "speed": (
        r"(actual|measured|average)?(shaft|motor|machine|running|rotor|rotational|rotation|rotating|turning)?"
        r"(speed|rpm)|drehzahl|(shaft|rotational|rotation|rotating)(rate|freq|frequency)",
        SPEED,
    ),
    "sensitivity": (r"(sensor)?sensitivity", SENSITIVITY),
    "scale factor": (r"(scale|scaling|conversion)factor|scale|multiplier", _SCALE_FACTOR),
}
_TEXT_NAMES = {
    "unit": r"(y|vertical|signal|amplitude|engineering|data|channel)?units?(string|label|description)?|einheit|eu",
    "amplitude": r"amplitude(type|scaling)?|detect(ion|or)|scaling",
    "reference": r"(0?db|decibel)(ref(erence)?(level|value)?|re)?|ref(erence)?(level|value)?",
    "axis_unit": r"(x|horizontal|time)units?(string|label)?",
    "point": r"(meas(urement|uring)?)?(point|location|position)(id|name)?|messpunkt",
    "direction": r"direction|orientation|axis",
    "asset": r"(equipment|asset|machine)(id|name|tag)?",
    "date": r"(start|measurement)?date|datum",
    "clock": r"(start|measurement|date|capture|acquisition)?time(stamp)?(utc|ms)?|ts|(measured|recorded|captured)at",
}
_KINDS = re.compile(
    r".*(type|kind|form|mode|title|measurement|signal|quantity|analysis|processing|spectrum|waveform|domain)"
)
_COUNTS_PER = re.compile(r"(?:counts?|lsb)(?:/|[ _]?per[ _]?)(?:(g)|unit)\b", re.IGNORECASE)
_ON, _OFF = re.compile(r"on|yes|true|enabled"), re.compile(r"off|no|none|false|disabled")


@dataclass(frozen=True)
class Stated:
    rates_hz: tuple[float, ...] = ()
    some_rates_hz: tuple[float, ...] = ()  # called only "rate", which may be the shaft's
    fmax_hz: tuple[float, ...] = ()
    fmin_hz: tuple[float, ...] = ()
    line_spacings_hz: tuple[float, ...] = ()
    is_spectrum: bool = False
    speeds_rpm: tuple[float, ...] = ()
    sensitivities: tuple[float, ...] = ()
    scale_factors: tuple[float, ...] = ()  # of whole numbers
    temperatures_c: tuple[float, ...] = ()
    unit: str = ""  # as written
    units: tuple[str, ...] = ()  # every known one that is stated
    is_si: bool = False  # the format fixes the unit, whichever it is shown in
    amplitude: Amplitude = ""
    reference: str = ""  # of a scale in dB
    form: Form | Literal[""] = ""
    axis_unit: str = ""
    point: str = ""
    direction: str = ""
    asset: str = ""
    date: str = ""
    clock: str = ""
    doubts: tuple[str, ...] = ()  # a sentence for each statement that could not be used

    @classmethod
    def of(cls, named: Iterable[tuple[str, Any]]) -> "Stated":
        stated = cls()
        for name, value in named:
            value = _plain_value(value)
            stated = stated.joined(_statement(name, value)).joined(_form_statement(name, value))
            # A title may name the spectrum analyser that took a waveform.
            is_kind = _KINDS.fullmatch(plain_name(name)) and "title" not in name.lower()
            if is_kind and isinstance(value, str) and says_spectrum(value):
                stated = replace(stated, is_spectrum=True)
        return stated

    def joined(self, other: "Stated") -> "Stated":
        """Two sets of statements of equal standing. Every number is kept, so that a contradiction shows."""
        if other == NOTHING:
            return self
        pairs = {each.name: (getattr(self, each.name), getattr(other, each.name)) for each in fields(self)}
        merged: dict[str, Any] = {
            name: tuple(dict.fromkeys(own + more)) if isinstance(own, tuple) else own or more
            for name, (own, more) in pairs.items()
        }
        return Stated(**merged)

    def within(self, outer: "Stated") -> "Stated":
        """These statements, filled in by those of what holds them."""
        return replace(outer, **{name: value for name, value in vars(self).items() if value})

    def time(self) -> datetime | None:
        written = dates.joined(self.date, self.clock)
        return dates.parse_date(written) if written else None


NOTHING = Stated()


def stated_interval(step: float, unit: str) -> Stated:
    """From a format's own fields for the step between samples. LabVIEW writes 1 s where it was given none."""
    size = SECONDS.size_of(unit or "s")
    if size is None:
        raise VibdocError(f"its samples are {step:g} {unit} apart, which is no time. Export them against time.")
    return Stated(rates_hz=(1 / (step * size),)) if step > 0 and step * size != 1 else NOTHING


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=1024)
def number_named(name: str) -> tuple[str, str] | None:
    """What a name such as "Sample rate (kHz)" or "speed_rpm" is the name of, and the unit that it gives."""
    name = name[-80:]
    for stem, unit in [*stems_and_units(name), (name, "")]:
        for what, (pattern, scale) in _NUMBER_NAMES.items():
            if (not unit or scale.size_of(unit)) and re.fullmatch(pattern, plain_name(stem)):
                return what, unit or ("rpm" if plain_name(stem).endswith("rpm") else "")
    return None


def is_unit_for(name: str, unit: str) -> bool:
    named = number_named(name)
    return bool(named and _NUMBER_NAMES[named[0]][1].size_of(unit))


def is_statement(name: str) -> bool:
    return bool(number_named(name) or text_named(name))


def text_named(name: str) -> str | None:
    return next((what for what, pattern in _TEXT_NAMES.items() if re.fullmatch(pattern, plain_name(name))), None)


def _plain_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.isoformat() if isinstance(value, datetime) else value


def _form_statement(name: str, value: Any) -> Stated:
    """From "Type: PeakVue" or "Demodulation: on". A comment or an overall value that has such a word says nothing."""
    if not isinstance(value, str | bool):
        return NOTHING
    text = str(value).strip()
    if says_envelope(name):
        is_band = re.search(r"(?i)filter|band", name) and re.search(r"\d", text)
        if _OFF.fullmatch(text.lower()):
            return Stated(form="plain")
        return Stated(form="envelope") if is_band or _ON.fullmatch(text.lower()) else NOTHING
    describes = says_envelope(text) and (
        _KINDS.fullmatch(plain_name(name)) or text_named(name) in ("unit", "amplitude", "point")
    )
    return Stated(form="envelope") if describes else NOTHING


def _counts_statement(name: str, value: Any) -> Stated | None:
    """From "Sensitivity: 2048 LSB/g" or "Counts per unit: 1000"."""
    per = _COUNTS_PER.search(f"{name} {value}"[:200])
    counts = re.match(r"\s*([1-9]\d*(\.\d+)?)(?![\d,])", str(value)) if per else None
    if not (per and counts):
        return None
    return Stated(scale_factors=(1 / float(counts[1]),)).joined(_text_statement("unit", "g" if per[1] else ""))


def _statement(name: str, value: Any) -> Stated:
    if counts := _counts_statement(name, value):
        return counts
    if names_temperature(name) and (degrees := re.fullmatch(r"\s*(-?\d{1,3}(?:[.,]\d+)?)(\D{0,12})", str(value))):
        return Stated(temperatures_c=(in_celsius(float(degrees[1].replace(",", ".")), degrees[2], name),))
    if named := number_named(name):
        if isinstance(value, bool) or not re.match(r"\s*[-+]?\.?\d", str(value)):
            return NOTHING
        try:
            return _number_statement(*named, value)
        except VibdocError as error:
            return Stated(doubts=(f"The file's {quoted(name.strip())} was not used. {error}",))
    what = text_named(name)
    if what == "clock" and (moment := dates.from_unix_time(str(value))):
        value = moment.isoformat()
    elif what in ("asset", "point") and isinstance(value, int) and "position" not in name.lower():
        value = str(value)
    return _text_statement(what, " ".join(value.split())[:100]) if what and isinstance(value, str) else NOTHING


def _number_statement(what: str, unit: str, value: Any) -> Stated:
    scale = _NUMBER_NAMES[what][1]
    if isinstance(value, str):
        number = scale.parse(value, unit)
    else:
        number = scale.checked(abs(float(value)) * (scale.size_of(unit) or 1.0))
    has_unit = bool(unit or re.search(r"[a-df-zA-DF-Z]", str(value)))
    if what == "speed":
        if not has_unit and 0 < number < LEAST_BARE_RPM:
            raise VibdocError(f"{number:g} may be in rpm or in Hz. Give --rpm N.")
        return Stated(speeds_rpm=(number,))
    if what == "sensitivity":  # with no unit it may as well be in V/g or pC/g
        return Stated(sensitivities=(number,)) if has_unit else NOTHING
    if what == "some rate":
        return Stated(some_rates_hz=(number,))
    if what == "scale factor":
        return Stated(scale_factors=(number,))
    if what == "fmax":
        return Stated(fmax_hz=(number,))
    if what == "fmin":
        return Stated(fmin_hz=(number,))
    if what == "line spacing":
        is_bit_depth = not has_unit and number in _BIT_DEPTHS
        return NOTHING if is_bit_depth else Stated(line_spacings_hz=(number,))
    if what == "some interval":  # a long one is between two messages
        return Stated(rates_hz=(1 / number,)) if 1 / number >= _LEAST_BARE_RATE_HZ else NOTHING
    rate_hz = 1 / number if what == "interval" else number
    if not has_unit and rate_hz < _LEAST_BARE_RATE_HZ:
        raise VibdocError(f"{number:g} has no unit, and gives only {rate_hz:g} samples a second.")
    return Stated(rates_hz=(rate_hz,))


def _text_statement(what: str, text: str) -> Stated:
    if what == "amplitude":  # "Acceleration in G-s"
        return Stated(unit=text if decibels_in(text) else unit_in_name(text), amplitude=split_amplitude(text)[1])
    if what == "unit" and not (canonical_unit(text) or decibels_in(text)) and re.search(r"(^|[\s-])\d", text):
        return NOTHING  # a unit of the plant, such as "Pump 4"
    if what in ("date", "clock") and not re.search(r"\d[-:./ ]", text):
        return NOTHING
    texts: dict[str, Any] = {what: text}
    if what == "unit" and (canonical_unit(text) or is_other_unit(text)) and not RATE.size_of(text):
        texts["units"] = (canonical_unit(text) or text,)
    return Stated(**texts)
