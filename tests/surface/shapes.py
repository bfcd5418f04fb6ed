"""A JSON Schema as facts, one for each key by its path. The names of our models are left out, being private."""

import json

from tests.surface.facts import REQUIRED

ALWAYS = "always"
"""Of a key in an answer. Unlike `required` in a request, it is a promise, and may not be dropped."""


def describe(name, schema, root=None, needed=REQUIRED):
    """`root` is the document that `$ref` points into."""
    facts = {}
    _walk(facts, name, schema, root or schema, needed, ())
    return {path: sorted(traits, key=_order) for path, traits in facts.items()}


def _walk(facts, path, schema, root, needed, within):
    traits = facts.setdefault(path, set())
    if not isinstance(schema, dict):
        return
    if not isinstance(default := schema.get("default"), dict | None) and default != [] and needed == REQUIRED:
        traits.add(f"default {_spell(default)}")
    if (reference := schema.get("$ref")) and reference not in within:
        target = root
        for step in reference.split("/")[1:]:
            target = target[step]
        _walk(facts, path, target, root, needed, (*within, reference))
    for other in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        _walk(facts, path, other, root, needed, within)
    if words := schema.get("enum") or [schema[key] for key in schema.keys() & {"const"}]:
        traits.update(map(_spell, words))
    else:
        traits.update([kinds] if isinstance(kinds := schema.get("type", ()), str) else kinds)
    inner = {f"{path}.{key}": value for key, value in sorted(schema.get("properties", {}).items())}
    inner |= {f"{path}[{index}]": item for index, item in enumerate(schema.get("prefixItems", ()))}
    inner |= {f"{path}[]": schema.get("items"), f"{path}.*": schema.get("additionalProperties")}
    inner |= {f"{path}.*": value for value in schema.get("patternProperties", {}).values()}
    for name, value in inner.items():
        if isinstance(value, dict) and (value or not name.endswith(("[]", "*"))):
            _walk(facts, name, value, root, needed, within)
    for key in schema.get("required", ()):
        facts.setdefault(f"{path}.{key}", set()).add(needed)


def _spell(value):
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _order(trait):
    return trait.startswith("default "), trait in (REQUIRED, ALWAYS), trait == "null", trait
