"""Pulumi's provider interface. What each resource does is in `devices` and `kubernetes`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any, Protocol

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime.proto import plugin_pb2, provider_pb2, status_pb2
from pulumi.runtime.proto.provider_pb2 import DiffResponse, PropertyDiff
from pulumi.runtime.proto.provider_pb2_grpc import ResourceProviderServicer

from hetero_iac.deploy import ApplyError, HalfAppliedError
from hetero_iac.deploy.devices import Devices
from hetero_iac.deploy.engine import Engine
from hetero_iac.deploy.kubernetes import OWNER, Objects, owner_mark
from hetero_iac.deploy.outcomes import accepting
from hetero_iac.deploy.preview import (
    CHANGE,
    change_in_words,
    differences,
    property_of,
    shown_changes,
)
from hetero_iac.deploy.preview_impact import effect_of_update, impact_text, is_disruptive
from hetero_iac.deploy.resource import Properties, Resource
from hetero_iac.deploy.schema import package_schema
from hetero_iac.deploy.stack import KEYS, Settings
from hetero_iac.device.approvals import Approvals
from hetero_iac.diagnostics import did_you_mean
from hetero_iac.render.pulumi import FIRST_BOOT, SCHEDULING, WAVE
from hetero_iac.render.pulumi_settings import SETTINGS
from hetero_iac.render.schedulers.applied import FIXED

_DRIFT = "drift"
"""An output that a refresh sets to what differs on the device, and that an update clears."""
_NOT_DEVICES = ("Desktops", "FirstBoot", "Server")
_IDENTITY = (
    "context",
    "kubeconfig",
    'manifest["kind"]',
    'manifest["metadata"]["name"]',
    'manifest["metadata"]["namespace"]',
    FIXED,
)


class Handler(Protocol):
    def apply(self, resource: Resource) -> None: ...

    def drift(self, resource: Resource) -> list[str]: ...

    def delete(self, resource: Resource) -> None: ...


class _Barriers:
    """A wave's barrier exists only in the state."""

    def apply(self, resource: Resource) -> None:
        pass

    def drift(self, resource: Resource) -> list[str]:
        return []

    def delete(self, resource: Resource) -> None:
        pass


class Provider(ResourceProviderServicer):
    def __init__(self, engine: Engine) -> None:
        self.cancelled = Event()
        """Runs that are under way finish, and no other starts."""
        self._engine, self._devices = engine, Devices(Settings(), engine, self.cancelled)
        self._objects = Objects(Approvals())

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo()  # no version, or an upgrade would change the state

    def GetSchema(self, request: Any, context: Any) -> Any:
        return provider_pb2.GetSchemaResponse(schema=json.dumps(package_schema()))

    def CheckConfig(self, request: Any, context: Any) -> Any:
        for key in sorted(set(request.news.keys()) - {*KEYS, "version"}):
            if not key.startswith("__"):
                message = f"there is no setting hetero:{key}; {did_you_mean(key, KEYS)}"
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, message)
        return provider_pb2.CheckResponse(inputs=request.news)

    def DiffConfig(self, request: Any, context: Any) -> Any:
        # A refresh takes its settings from the state, so that has to follow them.
        changed = sorted(dict(differences(_settings(request.olds), _settings(request.news))))
        changes = DiffResponse.DIFF_SOME if changed else DiffResponse.DIFF_NONE
        return DiffResponse(changes=changes, diffs=changed)

    def Configure(self, request: Any, context: Any) -> Any:
        try:
            settings = Settings.read(_settings(request.args))
            self._devices = Devices(settings, self._engine, self.cancelled)
            self._objects = Objects(Approvals(settings.approve))
        except ApplyError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        # Without `supportsPreview`, a preview never calls Create or Update.
        return provider_pb2.ConfigureResponse()

    def Cancel(self, request: Any, context: Any) -> Any:
        self.cancelled.set()
        return Empty()

    def Check(self, request: Any, context: Any) -> Any:
        resource = Resource(request.urn, MessageToDict(request.news), MessageToDict(request.olds))
        if change := change_in_words(resource):
            request.news[CHANGE] = change
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request: Any, context: Any) -> Any:
        old, new = _last_state(request), MessageToDict(request.news)
        if {_DRIFT, "*"} & set(request.ignoreChanges):  # the engine itself resets only inputs
            old.pop(_DRIFT, None)
        resource, changes = Resource(request.urn, new, old), shown_changes(old, new)
        if is_disruptive(effect := effect_of_update(resource)):
            # `--diff` prints warnings without their resource.
            self._engine.warn(f"{resource.name}: impact: {impact_text(effect)}", request.urn)
        is_replaced = "serial" in changes.keys() & new.keys() and FIRST_BOOT not in new
        if is_replaced and not any(f":{kind}::" in request.urn for kind in _NOT_DEVICES):
            advice = accepting(new["address"])
            self._engine.warn(f"{resource.name}: its serial is new. {advice}", request.urn)
        replaces = [path for path, _ in differences(old, new) if path in _IDENTITY]
        changes |= dict.fromkeys(changes.keys() & replaces, PropertyDiff.UPDATE_REPLACE)
        return DiffResponse(
            changes=DiffResponse.DIFF_SOME if changes else DiffResponse.DIFF_NONE,
            diffs=sorted(set(map(property_of, changes))),
            detailedDiff={
                path: PropertyDiff(kind=kind, inputDiff=property_of(path) in SETTINGS)
                for path, kind in changes.items()
            },
            hasDetailedDiff=True,
            replaces=sorted(replaces),
            deleteBeforeReplace=True,  # two contexts may name one cluster
        )

    def Create(self, request: Any, context: Any) -> Any:
        with self._handling(request.urn, request.properties, context) as (handler, resource):
            handler.apply(resource)
        return provider_pb2.CreateResponse(id=resource.name, properties=_applied(resource))

    def Update(self, request: Any, context: Any) -> Any:
        with self._handling(request.urn, request.news, context) as (handler, resource):
            handler.apply(resource._replace(previous=MessageToDict(request.olds)))
        return provider_pb2.UpdateResponse(properties=_applied(resource))

    def Read(self, request: Any, context: Any) -> Any:
        with self._handling(request.urn, request.inputs, context) as (handler, resource):
            drift = handler.drift(resource)
        outputs = Struct()
        outputs.update({OWNER: request.properties[OWNER]} if OWNER in request.properties else {})
        outputs.update(resource.properties | ({_DRIFT: drift} if drift else {}))
        return provider_pb2.ReadResponse(id=request.id, properties=outputs, inputs=request.inputs)

    def Delete(self, request: Any, context: Any) -> Any:
        with self._handling(request.urn, request.properties, context) as (handler, resource):
            handler.delete(resource)
        return Empty()

    @contextmanager
    def _handling(
        self, urn: str, properties: Struct, context: Any
    ) -> Iterator[tuple[Handler, Resource]]:
        resource = Resource(urn, MessageToDict(properties))
        resource.properties.pop(CHANGE, None)  # the state has it once, among the inputs
        handler: Handler = _Barriers() if resource.type == WAVE else self._devices
        try:
            yield self._objects if resource.type.startswith(SCHEDULING) else handler, resource
        except ApplyError as error:
            if isinstance(error, HalfAppliedError):
                context.set_trailing_metadata([_recorded_as_drifted(resource, str(error))])
            context.abort(grpc.StatusCode.UNKNOWN, str(error))


def _applied(resource: Resource) -> Struct:
    outputs = Struct()
    outputs.update(resource.properties)
    if resource.type.startswith(SCHEDULING):
        outputs[OWNER] = owner_mark(resource)
    return outputs


def _recorded_as_drifted(resource: Resource, reason: str) -> tuple[str, bytes]:
    """Pulumi would keep the old state, and so pass the device over if the spec is reverted."""
    detail = provider_pb2.ErrorResourceInitFailed(id=resource.name, reasons=[reason])
    detail.inputs.update(resource.properties)
    detail.properties.update(resource.properties | {_DRIFT: ["its last update failed"]})
    status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=reason)
    status.details.add().Pack(detail)
    return "grpc-status-details-bin", status.SerializeToString()


def _settings(config: Struct) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in MessageToDict(config).items()
        if key in KEYS
    }


def _last_state(request: Any) -> Properties:
    """The stored outputs, which have the drift, with the settings of the stored inputs.

    When a setting changes and no file does, Pulumi stores the new inputs but keeps the old outputs.
    """
    outputs, inputs = MessageToDict(request.olds), MessageToDict(request.old_inputs)
    others = {key: value for key, value in outputs.items() if key not in SETTINGS}
    return others | {key: value for key, value in inputs.items() if key in SETTINGS}
