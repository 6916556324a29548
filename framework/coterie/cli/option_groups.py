"""Option groups, which typer lacks: options that a command receives as one named tuple."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that each field of a NamedTuple parameter is a separate typer option."""
    groups, parameters = {}, list[Parameter]()
    for name, parameter in signature(command).parameters.items():
        if hasattr(parameter.annotation, "_fields"):
            groups[name] = parameter.annotation
        parameters += signature(groups[name]).parameters.values() if name in groups else [parameter]

    @wraps(command)
    def run_command(**values: Any) -> None:
        tuples = {name: group(*map(values.pop, group._fields)) for name, group in groups.items()}
        command(**values, **tuples)

    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    run_command.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    run_command.__annotations__ = {keyword.name: keyword.annotation for keyword in keywords}
    return run_command
