"""The features that a spec asks of its platforms."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import ForwardRef, NamedTuple, get_args

from hetero_iac.catalog.features import Feature
from hetero_iac.diagnostics import Origin
from hetero_iac.values.base import Model, Needs, declared


class Demand(NamedTuple):
    origin: Origin
    feature: Feature
    setting: str
    """What asks for the feature, as a message quotes it: `fec`, or `peering: numbered`."""


def demands(value: object, kind: type[Feature], origin: Origin = ()) -> Iterator[Demand]:
    """Every use, in a spec or a part of one, of a key that needs a feature of this kind."""
    if isinstance(value, Model):
        if not value.needs_no_features:
            yield from _own_demands(value, kind, origin)
            for key in _keys_with_needs_below(type(value), kind):
                if key in value.model_fields_set:
                    yield from demands(getattr(value, key), kind, (*origin, key))
    elif isinstance(value, dict):
        for key, entry in value.items():
            yield from demands(entry, kind, (*origin, key))
    elif isinstance(value, tuple) and value and isinstance(value[0], Model):
        for index, entry in enumerate(() if value[0].needs_no_features else value):
            yield from demands(entry, kind, (*origin, index))


def _own_demands(model: Model, kind: type[Feature], origin: Origin) -> Iterator[Demand]:
    for key, needs, default in _keys_with_needs(type(model), kind):
        value = getattr(model, key)
        if isinstance(needs.features, Mapping):
            features, setting = needs.features.get(value, ()), f"{key}: {value}"
        elif key in model.model_fields_set and (value or value != default):
            features, setting = needs.features, key
        else:
            continue  # `mixed_sizes: false` asks for nothing
        for feature in features:
            if isinstance(feature, kind):
                yield Demand((*origin, key), feature, setting)


@cache
def _keys_with_needs(model: type[Model], kind: type[Feature]) -> list[tuple[str, Needs, object]]:
    return [
        (key, needs, field.default)
        for key, field in model.model_fields.items()
        if (needs := declared(field, Needs)) and _has_kind(needs, kind)
    ]


@cache
def _keys_with_needs_below(model: type[Model], kind: type[Feature]) -> list[str]:
    """Only these are entered, so that a question about NICs passes over 20,000 pools."""
    fields = model.model_fields.items()
    return sorted(key for key, field in fields if _may_need(field.annotation, kind))


def _may_need(annotation: object, kind: type[Feature]) -> bool:
    if arguments := get_args(annotation):
        return any(_may_need(argument, kind) for argument in arguments)
    if not isinstance(annotation, type) or not issubclass(annotation, Model):
        return isinstance(annotation, ForwardRef)  # it may name any model
    return not annotation.needs_no_features and bool(
        _keys_with_needs(annotation, kind) or _keys_with_needs_below(annotation, kind)
    )


def _has_kind(needs: Needs, kind: type[Feature]) -> bool:
    lists = needs.features.values() if isinstance(needs.features, Mapping) else [needs.features]
    return any(isinstance(feature, kind) for features in lists for feature in features)
