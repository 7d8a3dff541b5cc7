"""Giving a function the keywords of an options class, for help(), editors and type checkers."""

import inspect
from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
    TypeVar,
    cast,
    get_args,
    get_origin,
    overload,
)

import msgspec

if TYPE_CHECKING:
    import polars as pl

Keywords = ParamSpec("Keywords")
First = TypeVar("First")
Second = TypeVar("Second")
Result = TypeVar("Result")


class FrameMethod(Protocol[Keywords]):
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, data: "pl.LazyFrame", *args: Keywords.args, **kwargs: Keywords.kwargs
    ) -> "pl.LazyFrame": ...
    @overload
    def __call__(self, data: object, *args: Keywords.args, **kwargs: Keywords.kwargs) -> "pl.DataFrame": ...


class keywords(Generic[Keywords]):
    """A decorator. The class's constructor has the options as keywords, and lends them its signature."""

    def __init__(self, kind: Callable[Keywords, msgspec.Struct]) -> None:
        self._kind: Any = kind

    def __call__(
        self, function: Callable[Concatenate[First, ...], Result]
    ) -> Callable[Concatenate[First, Keywords], Result]:
        return self.document(function)

    def after_two(
        self, function: Callable[Concatenate[First, Second, ...], Result]
    ) -> Callable[Concatenate[First, Second, Keywords], Result]:
        """For a function of two arguments, or a method of one."""
        return self.document(function)

    def on_frames(self, method: Callable[..., Any]) -> "FrameMethod[Keywords]":
        """For a method that gives a LazyFrame for a LazyFrame, and a DataFrame for any other source."""
        return self.document(method)

    def document(self, function: Any) -> Callable[..., Any]:
        signature, fields = inspect.signature(function), msgspec.structs.fields(self._kind)
        own = [one for one in signature.parameters.values() if one.kind == one.POSITIONAL_OR_KEYWORD]
        added = [
            inspect.Parameter(
                f.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=inspect.Parameter.empty if f.required else f.default,
            )
            for f in fields
        ]
        bare = [one.replace(annotation=one.empty) for one in own]
        function.__signature__ = signature.replace(parameters=bare + added)
        listed = "\n".join(f"    {field.name}: {_help(field)}" for field in fields)
        function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nOptions:\n{listed}"
        return cast(Callable[..., Any], function)


def choices(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in choices(part))


def descriptions(annotation: Any) -> list[str]:
    return [
        part.description
        for part in get_args(annotation)
        if isinstance(part, msgspec.Meta) and part.description
    ]


def _help(field: msgspec.structs.FieldInfo) -> str:
    sentences = descriptions(field.type)
    if allowed := choices(field.type):
        sentences.append(f"One of {', '.join(map(repr, allowed))}.")
    return " ".join(sentences + ["Takes a list."] * (field.default == ()))
