"""A user's function, named as they wrote it."""

import ast
import inspect
from collections.abc import Callable


def as_written(function: Callable[..., object], position: str) -> str:
    """A function's name or a lambda's source. ``position``, such as "constraints[2]", is the last resort."""
    name = getattr(function, "__name__", f"the {type(function).__name__} at {position}")
    if name != "<lambda>":
        return name
    try:
        source = "".join(inspect.findsource(function)[0])
        lambdas = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Lambda)]
    except (OSError, SyntaxError):  # typed at a prompt
        return f"the lambda at {position}"
    spans = set(function.__code__.co_positions())
    for node in lambdas:
        if (node.body.lineno, node.body.end_lineno, node.body.col_offset, node.body.end_col_offset) in spans:
            return " ".join((ast.get_source_segment(source, node) or name).split())
    return f"the lambda at {position}"
