"""HTML that works offline: the templates, and the chart script beside them."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from vibdoc.core.storage import content_checksum, replacing, write_text
from vibdoc.reports.compiled import templates_beside
from vibdoc.reports.filters import FILTERS
from vibdoc.reports.folder import checksum_of
from vibdoc.reports.states import state_of

CHART_SCRIPT = "vibdoc-plotly.js"
_SEAL = b"\n// sha256 "
_VERSION = re.compile(rb"plotly\.js v[\d.]+")
STATIC = Path(__file__).with_name("static")


def chart_script() -> Path:
    """Plotly's own copy, found without importing it."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"


@cache
def _static(name: str) -> Markup:
    return Markup((STATIC / name).read_text(encoding="utf-8"))


@cache
def _templates() -> Environment:
    templates = templates_beside(__file__)
    templates.filters |= FILTERS
    templates.globals |= {"static": _static, "state_of": state_of}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def render(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


@cache
def _sealed_script() -> bytes:
    """It ends in its own checksum. A report cannot hold that, since a plant's reports share a copy that is renewed."""
    script = chart_script().read_bytes()
    return script + _SEAL + checksum_of(CHART_SCRIPT, script).encode()


def copy_chart_script(folder: Path) -> None:
    copy = folder / CHART_SCRIPT
    if not copy.exists() or copy.read_bytes() != _sealed_script():
        with replacing(copy) as partial:
            partial.write_bytes(_sealed_script())


def is_script_intact(copy: Path) -> bool | None:
    """Releases up to 0.2.0 sealed no copy. Theirs is compared with Plotly's own, and None is for another version's."""
    content = copy.read_bytes()
    script, is_sealed, checksum = content.rpartition(_SEAL)
    if is_sealed:
        return checksum_of(CHART_SCRIPT, script.removesuffix(b"\r")).encode() == checksum.strip()
    own = chart_script().read_bytes()
    if (version := _VERSION.search(content[:200])) and version[0] not in own[:200]:
        return None
    return checksum_of(CHART_SCRIPT, content) == checksum_of(CHART_SCRIPT, own)


def write_plots(folder: Path, charts: dict[str, Any]) -> Path:
    """A page of charts alone, named after its content."""
    path = folder / f"plot-{content_checksum(charts)[:8]}.html"
    copy_chart_script(folder)
    write_text(path, render("charts.html", title="Plots", script=CHART_SCRIPT, charts=charts, cards={}))
    return path
