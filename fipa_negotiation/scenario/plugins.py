"""Finds the code that a local file names. Nothing that arrives over the network ever comes here."""

import importlib
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from fipa_negotiation.commitment.http import HttpParticipant
from fipa_negotiation.commitment.ledger import Ledger
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.hooks import Hook, HookSpec, read_hook
from fipa_negotiation.llm.negotiator import ModelNegotiator
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.preferences.bidding import BestScore
from fipa_negotiation.preferences.callback import Callback
from fipa_negotiation.preferences.catalog import BARGAINERS
from fipa_negotiation.preferences.mediation.mediator import Mediator
from fipa_negotiation.preferences.negmas import catalog as negmas
from fipa_negotiation.preferences.price_list import PriceList
from fipa_negotiation.preferences.price_list_file import PriceListParams, load_prices
from fipa_negotiation.runtime.config import Plugin
from fipa_negotiation.runtime.guard import describe
from fipa_negotiation.runtime.human.presence import HUMAN
from fipa_negotiation.scenario.language_models import load_model
from fipa_negotiation.scenario.params import named_params, read_params
from fipa_negotiation.scenario.spec import PluginSpec
from fipa_negotiation.wire import digest

BUILT_IN: dict[str, dict[str, type]] = {
    "strategies": {
        **BARGAINERS,
        "best-score": BestScore,
        "mediator": Mediator,
        "price-list": PriceList,
        "http": Callback,
        "llm": ModelNegotiator,
    },
    "participants": {"ledger": Ledger, "http": HttpParticipant},
    "compliance": {},
    "challengers": {},
    "provers": {},
    "payment_schemes": {},
}


@dataclass(frozen=True, repr=False)
class _Hooked:
    """Makes a plug-in that calls a URL. Its secret is looked for only then, so a file can be checked without it."""

    kind: Callable[[Hook], object]
    spec: HookSpec
    place: Place

    def hook(self, *, need_secret: bool = True) -> Hook:
        return read_hook(self.spec.url, self.spec.secret_env, self.spec.ca_file, self.place, need_secret=need_secret)

    def __call__(self) -> object:
        return self.kind(self.hook())


def check_secret(plugin: Plugin) -> None:
    """Raise if the plug-in needs a secret and has none. A strategy would otherwise find out at its first call."""
    if isinstance(plugin.make, _Hooked):
        plugin.make.hook()
    elif plugin.model:
        plugin.model.check()


def load_strategy(spec: PluginSpec, place: Place, ontology: Ontology | None = None) -> tuple[Plugin, list[str]]:
    """The strategy, and which of the four methods it has. With no `ontology`, a price list is checked at its use."""
    name, kind = _resolve(spec, "strategies", place)
    if negmas.is_negotiator(kind):
        return _bridged(name, kind, spec, place), ["decide"]
    methods = [method for method in ("decide", "bid", "award", "mediate") if hasattr(kind, method)]
    if not methods:
        raise place.error(
            "bad-plugin", f"{name} is not a strategy", "Give it a `decide`, `bid`, `award` or `mediate` method."
        )
    if kind is Callback:
        return _hooked(name, kind, spec, place), methods
    if kind is ModelNegotiator:
        return load_model(spec, place, load_strategy), methods
    if kind is PriceList:
        file = PriceListParams.parse(_paths_as_text(spec.params), place.at("params")).file
        prices = load_prices(place.at("params", "file").existing(file))
        if ontology is not None:
            prices(ontology)
        return Plugin(name, partial(PriceList, prices), built_in=True), methods
    plugin = Plugin(name, _configured(kind, spec, place), kind in BUILT_IN["strategies"].values())
    if plugin.built_in:
        _try(plugin.make, place)
    return plugin, methods


def load_rule(spec: PluginSpec, place: Place, ontologies: Sequence[Ontology] = ()) -> Plugin:
    """A file of rules is checked against `ontologies`, which must be all that the agent serves, or none."""
    if (file := str(spec.use).strip()).lower().endswith((".yaml", ".yml", ".json")):
        from fipa_negotiation.commitment.rules_file import load_rules  # It needs the `cel` extra.

        if spec.params:
            raise place.at("params").error("unknown-key", "a file of rules takes no params", "Use its `constants`.")
        book = load_rules(place.existing(file), ontologies)
        return Plugin(Path(file).name, lambda: book)
    return load_plugin(spec, "compliance", place, "check")


def load_plugin(spec: PluginSpec, group: str, place: Place, *methods: str) -> Plugin:
    name, kind = _resolve(spec, group, place, *methods)
    return Plugin(name, _configured(kind, spec, place))


def load_participant(spec: PluginSpec, place: Place, ontologies: Sequence[Ontology] = ()) -> Callable[[Path], Plugin]:
    """The result takes the party's own folder, where a ledger with no `path` keeps its file."""
    name, kind = _resolve(spec, "participants", place, "prepare", "commit", "abort")
    if kind is HttpParticipant:
        hooked = _hooked(name, kind, spec, place)
        return lambda _: hooked
    if kind is not Ledger:
        plugin = Plugin(name, _configured(kind, spec, place))
        return lambda _: plugin
    params = named_params(kind, spec.params, place.at("params"))
    limits = {key: value for key, value in params.items() if key != "path"}
    _maker(kind, limits | {"path": ""}, place)
    _try(partial(Ledger._read_limits, **limits), place)
    terms = [name for ontology in ontologies for name in ontology.terms]
    if terms and (item := limits.get("item")) is not None and item not in terms:
        raise place.at("params", "item").error(
            "unknown-term", f"{brief(item)} is not a term", suggest(str(item), terms)
        )
    given = place.folder / str(params["path"]) if "path" in params else None
    return lambda folder: Plugin(name, partial(Ledger, given or folder / "ledger.db", **limits))


def _bridged(name: str, kind: type, spec: PluginSpec, place: Place) -> Plugin:
    from fipa_negotiation.preferences.negmas.bridge import Bridge, playable_outcomes  # It imports NegMAS.

    with place.blame():
        negmas.check_playable(kind)
    make = _configured(kind, spec, place)
    try:
        Bridge(make).rehearse()
    except Exception as error:
        raise place.at("params").error("bad-value", f"making {name} {describe(error)}", "Correct the params.") from None
    return Plugin(name, partial(Bridge, make), check=playable_outcomes)


def _hooked(name: str, kind: Callable[[Hook], object], spec: PluginSpec, place: Place) -> Plugin:
    make = _Hooked(kind, HookSpec.parse(_paths_as_text(spec.params), place.at("params")), place.at("params"))
    make.hook(need_secret=False)
    return Plugin(name, make)


def _paths_as_text(params: Mapping[str, object]) -> dict[str, object]:
    return {key: str(value) if isinstance(value, Path) else value for key, value in params.items()}


def _try(make: Callable[[], object], place: Place) -> None:
    try:
        with place.at("params").blame():
            make()
    except ValueError as error:
        raise place.at("params").error("bad-value", str(error), "Correct the params.") from None


def _configured(kind: type, spec: PluginSpec, place: Place) -> Callable[[], Any]:
    return _maker(kind, read_params(kind, spec.params, place.at("params")), place)


def _maker(kind: type, params: Mapping[str, Any], place: Place) -> Callable[[], Any]:
    parameters = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in params.keys() - parameters.keys():
            cause = f"{kind.__name__} takes no param {brief(key)}"
            raise place.at("params", key).error("unknown-key", cause, suggest(key, parameters))
    try:
        inspect.signature(kind).bind(**params)
    except TypeError as error:
        raise place.at("params").error("missing-key", f"{kind.__name__} is {error}", "Add it to `params`.") from None
    return lambda: kind(**_copied(dict(params)))


def _copied(value: Any) -> Any:
    """Lists and mappings are copied, so that no instance can change another's params. Other objects are shared."""
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if type(value) is list else value


def _resolve(spec: PluginSpec, group: str, place: Place, *methods: str) -> tuple[str, type]:
    found: object
    if inspect.isclass(spec.use):
        name, found = spec.use.__name__, spec.use
    elif not isinstance(spec.use, str | Path | int | float):
        fix = "Give the class itself, and its arguments as `params`. Each conversation makes its own instance."
        raise place.error("bad-plugin", f"a {type(spec.use).__name__} is neither a name nor a class", fix)
    elif (name := str(spec.use).strip()).lower() in BUILT_IN[group]:
        name, found = name.lower(), BUILT_IN[group][name.lower()]
    elif group == "strategies" and name.startswith(negmas.PREFIX):
        found = _negotiator(name.removeprefix(negmas.PREFIX), place)
    else:
        found = _import(name, group, place)
    if not inspect.isclass(found):
        raise place.error("bad-plugin", f"{name} is not a class", "Name a class.")
    for method in methods:
        if not hasattr(found, method):
            raise place.error("bad-plugin", f"{name} has no `{method}` method", "See docs/plugins.md.")
    return name, found


def _negotiator(name: str, place: Place) -> type:
    try:
        return negmas.find_negotiator(name)
    except InputError as error:  # A missing extra is no fault of the file.
        raise place.error(error.code, error.cause, error.fix) from None


def _import(name: str, group: str, place: Place) -> object:
    source, colon, attribute = name.rpartition(":")
    installed = EntryPoints() if colon else entry_points(group=f"fipa_negotiation.{group}")  # It reads every package.
    if not colon and name not in installed.names:
        known = [*BUILT_IN[group], *[HUMAN] * (group == "strategies"), *installed.names]
        fix = f"{suggest(name, known) if known else ''} Write your own as file.py:Class.".strip()
        if name.endswith(".py"):
            fix = f"Name the class too, as in {name}:Class."
        elif name.isidentifier() and name[0].isupper():  # Most likely a class, so that comes first.
            fix = f"Name a class of your own with its file or module, as in file.py:{name}."
            fix += f" The others are: {', '.join(known)}." * bool(known)
        raise place.error("bad-plugin", f"{brief(name)} is not built in or installed", fix)
    path = place.existing(source) if source.endswith(".py") else None
    try:
        if not colon:
            return installed[name].load()
        module = _module_at(path) if path else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        fix = _import_fix(error, path.parent if path else place.folder)
        raise place.error("bad-plugin", f"loading {name} {describe(error)}", fix) from None
    if not hasattr(module, attribute):
        classes = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise place.error("bad-plugin", f"{source} has no {brief(attribute)}", suggest(attribute, classes))
    return getattr(module, attribute)


def _import_fix(error: BaseException, folder: Path) -> str:
    """Unlike a script's, a plug-in's folder is not searched, since its files could shadow any module of an agent."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        missing = folder / error.name
        if missing.is_dir() or (folder / f"{error.name}.py").is_file():
            return f"Python does not look for modules in {folder.resolve()}. Add that folder to PYTHONPATH."
    return "Correct or install it."


def _module_at(path: Path) -> ModuleType:
    """Each version of a file is run once, under a name that can clash with no one's module."""
    source = path.read_bytes()
    name = f"_fipa_plugin_{digest(f'{path.resolve()} {source!r}')[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
