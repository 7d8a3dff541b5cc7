"""What any report is made from, whether of an analysis or of a comparison."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import jinja2

from pcareport.errors import OptionError, quoted
from pcareport.notes import Note
from pcareport.options import ReportOptions
from pcareport.text import resources
from pcareport.text.abbreviation import shorten
from pcareport.text.lines import clip
from pcareport.text.translator import Translator

if TYPE_CHECKING:
    from pcareport.plot.canvas import Plot
    from pcareport.render.workbook import Book
    from pcareport.text.fonts import Fonts


@dataclass(frozen=True)
class Content(ABC):
    options: ReportOptions

    kind: ClassVar[str]
    """The folder of its templates."""
    all_sections: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        # Refused now, before anything is written.
        resources.user_folder(self.options.templates)
        if self.options.fonts:
            _ = self.fonts
        if foreign := [name for name in self.options.sections if name not in self.all_sections]:
            raise OptionError(
                f'This report has no section "{foreign[0]}". Choose from {quoted(self.all_sections)}.'
            )

    @property
    def folder(self) -> Path | None:
        return resources.user_folder(self.options.templates)

    @cached_property
    def fonts(self) -> "Fonts":
        from pcareport.text.fonts import Fonts

        return Fonts(self.options.fonts)

    def _translator(self, size: float, share: float, *names: Sequence[str]) -> Translator:
        """Printed figures must not seem to cross the two rules' thresholds. `names` may be shortened."""
        return Translator(
            resources.catalogue(self.options.lang, self.folder), True, size, share, shorten(*names)
        )

    @property
    def title(self) -> str:
        if self.options.title:
            return clip(self.options.title, 200)
        source = Path(self.source).stem if len(self.inputs) == 1 else ""
        return self.translate.plain(f"title.{self.kind}{'_of' * bool(source)}", source=clip(source))

    @property
    def sections(self) -> tuple[str, ...]:
        wanted = self.options.sections or self.all_sections
        return tuple(name for name in self.all_sections if name in wanted and self.has(name))

    @property
    def doubts(self) -> list[Note]:
        return []

    def key_plot(self) -> "Plot | None":
        """For a message whose page one does not name its own pictures."""
        return None

    def fill(self, template: str, **values: Any) -> str:
        translate = self.translate if template.endswith(".html") else self.translate.plain
        shared = {"t": translate, "options": self.options, "content": self, **self.context}
        try:
            return resources.environment(self.folder).get_template(template).render(shared | values)
        except jinja2.TemplateError as error:
            if self.folder is None:
                raise
            line = (
                f", line {error.lineno} of {error.name}"
                if isinstance(error, jinja2.TemplateSyntaxError)
                else ""
            )
            raise OptionError(
                f"A template in {self.folder} failed{line}: {error}. Mend or remove it."
            ) from error

    @property
    @abstractmethod
    def source(self) -> str: ...

    @property
    @abstractmethod
    def translate(self) -> Translator: ...

    @property
    @abstractmethod
    def inputs(self) -> tuple[Path, ...]: ...

    @property
    @abstractmethod
    def verdict(self) -> Note: ...

    @property
    @abstractmethod
    def context(self) -> Mapping[str, Any]:
        """What every template sees."""

    @property
    @abstractmethod
    def visuals(self) -> Mapping[str, Any]:
        """What the page's templates see besides. It is apart because drawing is slow to import."""

    @abstractmethod
    def has(self, section: str) -> bool: ...

    @abstractmethod
    def as_json(self) -> dict[str, Any]: ...

    @abstractmethod
    def fill_workbook(self, book: "Book") -> None: ...
