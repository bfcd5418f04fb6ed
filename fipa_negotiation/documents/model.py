"""The base of every file model, and the one translation of pydantic's errors into ours."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from types import UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails, PydanticCustomError

from fipa_negotiation.documents.meanings import meanings
from fipa_negotiation.documents.numbers import plain_number, refuse_two_ways
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import Written, as_keyword, usual_key
from fipa_negotiation.errors import InputError, brief, suggest

# A term's value, which only its ontology can read.
Raw = Annotated[Any, WithJsonSchema({"type": ["string", "number", "boolean", "array"]})]

_SHAPES = {
    "model_type": "a mapping (`key: value`)",
    "dict_type": "a mapping (`key: value`)",
    "list_type": "a list (`[a, b]`)",
    "tuple_type": "a list (`[a, b]`)",
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


def problem(code: str, cause: str, fix: str, key: str | None = None) -> PydanticCustomError:
    """What a validator raises. `key` points one step below the field being validated."""
    parts = {"code": code, "cause": cause, "fix": fix, "key": key}
    # pydantic fails on half a surrogate pair, which JSON and YAML can both spell.
    whole = {name: text and text.encode(errors="backslashreplace").decode() for name, text in parts.items()}
    return PydanticCustomError("problem", "{cause}", whole)


@contextmanager
def as_problem(key: str | None = None) -> Iterator[None]:
    """Lets a validator call a reader that raises our own errors."""
    try:
        yield
    except InputError as error:
        raise problem(error.code, error.cause, error.fix, key) from None


def keyword(*words: str) -> BeforeValidator:
    """Accept one of a few words, in any letter case."""

    def read(value: object) -> str:
        spelt = as_keyword(value, words) if isinstance(value, Written) else str(value)
        if (word := spelt.strip().lower().replace("_", "-")) not in words:
            if value is None:
                raise problem("bad-value", "it is empty", f"Use one of: {', '.join(words)}.")
            raise problem("bad-value", f"{brief(value)} is not known here", suggest(word, words))
        return word

    return BeforeValidator(read)


def shorthand(expand: Callable[[Any], Any], written_as: Any) -> BeforeValidator:
    """Let a mapping be written as a single value."""
    return BeforeValidator(
        lambda value: value if value is None or isinstance(value, dict) else expand(value),
        json_schema_input_type=written_as,
    )


def respell_keys(data: dict[str, Any], keywords: list[str]) -> None:
    """In place, so that whoever holds the document finds each keyword under its one spelling."""
    names = {key: as_keyword(key, keywords) for key in data}
    if any(key != name for key, name in names.items()):
        first: dict[str, str] = {}
        for key, name in names.items():
            if first.setdefault(name, key) != key:
                raise problem(
                    "duplicate-key", f"this key is already set as {first[name]!r}", "Keep one of the two.", key
                )
        for key, name in names.items():
            data[name] = data.pop(key)


def _keywords(data: Any, check: Callable[[Any], Any]) -> Any:
    if isinstance(data, dict):
        respell_keys(data, [usual_key(key) for key in data if isinstance(key, Written)])
    return check(data)


def _with_own_keys(data: Any, check: Callable[[Any], Any]) -> Any:
    checked = check(data)
    return dict(data) if isinstance(data, dict) else checked


# Mappings that a model will read later. A protocol's settings have keywords for keys, and a plug-in names its params.
Settings = Annotated[dict[str, Any], WrapValidator(_keywords)]
Params = Annotated[dict[str, Any], WrapValidator(_with_own_keys)]


def alternatives(annotation: Any) -> set[object]:
    """The types that an annotation allows."""
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return {kind for part in get_args(annotation) for kind in alternatives(part)}
    return {get_origin(annotation) or annotation}


def _respell_number(text: str, *, whole: bool) -> str:
    """pydantic reads no grouping, and would take 1.000 for one."""
    refuse_two_ways(text, ",." if whole else ",")
    number = plain_number(text)
    return f"{Decimal(number):f}" if whole and re.fullmatch(r"[0-9]+(\.[0-9]+)?[eE]\+?[0-9]{1,2}", number) else number


class Documented(BaseModel):
    """Its schema says what each key means."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        keys = handler.resolve_ref_schema(schema := handler(core)).get("properties", {})
        for key in keys.keys() & meanings(cls).keys():
            keys[key]["description"] = meanings(cls)[key]
        return schema


class FileModel(Documented):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        respell_keys(data, list(known))
        for key, value in data.items():
            if key not in known:
                cls.explain_key(str(key).lower())
                raise problem("unknown-key", f"{brief(key)} is not a key here", _fix(str(key), list(known)), str(key))
            if isinstance(value, Written) and (kinds := alternatives(known[key].annotation) & {int, float, Decimal}):
                with as_problem(key):
                    data[key] = type(value)(_respell_number(value, whole=kinds == {int}))
        return data

    @classmethod
    def explain_key(cls, key: str) -> None:
        """Raise a better `problem` for an unknown key that is a likely mistake."""

    @classmethod
    def parse(cls, data: object, place: Place) -> Self:
        for name in cls.model_fields.keys() & {"format", "v"}:  # First, since a later format may have other keys.
            version = str(data.get(name))[:9] if isinstance(data, dict) else ""
            if version.isdecimal() and int(version) > 1:
                cause = f"format version {version} is not known"
                raise place.at(name).error("unknown-version", cause, "This release reads version 1; upgrade it.")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
            code, cause, fix = _explain(first)
            key = first.get("ctx", {}).get("key")
            steps = [step for step in (*first["loc"], key) if step not in (None, "[key]")]
            raise place.at(*steps).error(code, cause, fix) from None


class WholeFile(FileModel):
    schema_: str | None = Field(None, alias="$schema")
    format: Annotated[int, Field(ge=1, le=1)] = 1
    """The version of the file format."""


def _fix(key: str, known: list[str]) -> str:
    return "Put a space after the colon." if ":" in key else suggest(key, known)


def _explain(error: ErrorDetails) -> tuple[str, str, str]:
    kind, given = error["type"], error["input"]
    if kind == "problem":
        return error["ctx"]["code"], error["ctx"]["cause"], error["ctx"]["fix"]
    if kind == "missing":
        return "missing-key", "this is required", f"Add {error['loc'][-1]!r}."
    found = "it is empty" if given is None else f"{brief(given)} does not fit"
    if kind == "string_pattern_mismatch" and not given.isprintable():
        return "bad-value", found, "Write one line, with no tab or control character."
    if kind in _SHAPES:
        return "bad-value", found, f"Write {_SHAPES[kind]}."
    rule = error["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return "bad-value", found, f"{rule[0].upper()}{rule[1:].replace(' after validation', '')}."
