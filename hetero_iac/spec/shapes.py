"""What a field's annotation holds, for code that follows the spec's models."""

from typing import Any, get_args, get_origin

from hetero_iac.values.base import Model


def shape_of(annotation: Any) -> Any:
    """The model, dict or tuple inside `Annotated` and `| None`. None for a plain value."""
    if get_origin(annotation) in (dict, tuple):
        return annotation
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    arguments = get_args(annotation)
    return shape_of(arguments[0]) if arguments else None


def entry_of(shape: Any) -> Any:
    """The annotation of a dict's values or of a tuple's items."""
    return get_args(shape)[1 if get_origin(shape) is dict else 0]
