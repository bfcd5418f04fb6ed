"""What each key of a file means, from the string under its field.

pydantic's `use_attribute_docstrings` reads these at import, which is a tenth of a short run. Only schemas need them.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise
from textwrap import dedent

from pydantic import BaseModel


@cache
def meanings(model: type[BaseModel]) -> dict[str, str]:
    """By key, with those that it inherits."""
    found: dict[str, str] = {}
    for base in model.__bases__:
        if issubclass(base, BaseModel) and base is not BaseModel:
            found |= meanings(base)
    (definition,) = ast.parse(dedent(inspect.getsource(model))).body
    assert isinstance(definition, ast.ClassDef)
    for pair in pairwise([*definition.body, None]):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), below if name in model.model_fields:
                found.pop(key := model.model_fields[name].alias or name, None)
                if isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant):
                    found[key] = inspect.cleandoc(str(below.value.value))
    return found
