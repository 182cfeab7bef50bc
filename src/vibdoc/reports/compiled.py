"""Templates whose compiled code Python keeps, as it keeps a module's. Compiling them took a tenth of a report."""

from collections.abc import MutableMapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

import jinja2
from jinja2 import BaseLoader, Environment, StrictUndefined, Template


class _TemplateFile(SourceFileLoader):
    def __init__(self, path: Path, name: str, environment: Environment, set_up: Path) -> None:
        super().__init__(name, str(path))
        self._environment, self._set_up = environment, set_up

    def source_to_code(self, data: bytes, path: str) -> CodeType:  # type: ignore[override]
        return self._environment.compile(data.decode(), self.name, path)

    def path_stats(self, path: str) -> dict[str, Any]:
        """The code is out of date when the template, the environment's set-up or Jinja itself has changed."""
        changed = sum(Path(each).stat().st_mtime_ns for each in (path, self._set_up, __file__, jinja2.__file__))
        return {"mtime": changed, "size": Path(path).stat().st_size}


class _Loader(BaseLoader):
    def __init__(self, module_file: str) -> None:
        self._set_up = Path(module_file)

    def load(self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None) -> Template:
        file = _TemplateFile(self._set_up.with_name("templates") / name, name, environment, self._set_up)
        code = file.get_code(name)
        assert code
        return environment.template_class.from_code(environment, code, globals or {})


def templates_beside(module_file: str, **options: Any) -> Environment:
    """The environment of the folder `templates` beside the module that sets it up. It escapes every value."""
    return Environment(
        loader=_Loader(module_file),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
        **options,
    )
