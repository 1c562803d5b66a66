"""Every key that a spec can have."""

from typing import get_origin

from hetero_iac.spec.estate import Spec
from hetero_iac.spec.shapes import entry_of, shape_of


def keys_on(path):
    """The model and key at each step of a dotted path, such as nodes.g.nics.f.count."""
    shape, keys = Spec, []
    for step in path.split("."):
        if get_origin(shape) is tuple and not step.isdigit():  # a lone entry stands for a list
            shape = shape_of(entry_of(shape))
        if get_origin(shape):
            shape = shape_of(entry_of(shape))
        elif shape:
            keys.append((shape, step))
            shape = shape_of(shape.key_types()[step])
    return keys


def spec_models(annotation=Spec, skip=()):
    """The models that a spec is made of, less those that only the `skip` models lead to."""
    shape = shape_of(annotation)
    if shape and get_origin(shape):
        return spec_models(entry_of(shape), skip)
    if not shape or shape in skip:
        return []
    inner = (spec_models(field.annotation, skip) for field in shape.model_fields.values())
    return list(dict.fromkeys([shape, *(model for models in inner for model in models)]))
