"""Compile a source for a device, once, and keep what the compiler said."""

import re
import threading
from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._base.diagnostic import Diagnostic
from .._base.errors import ArgumentError, BuildError
from .._base.words import counted
from .._devices.device import Device, session_for
from .._devices.session import Session
from .._worker.process import WorkerEnded
from .c_types import BUILT_IN, VOID, CType
from .declarations import Declarations, function_body
from .diagnostics import describe, parse_log
from .hints import with_hints
from .layout_probe import resolve
from .parameters import Parameter
from .source import Source

_REMEMBERED = 64
_WORK_ITEM_CALL = re.compile(
    r"\bget_(?:global_(?:id|size|offset)|(?:enqueued_)?local_(?:id|size)|group_id|num_groups)\b"
    r"(\s*\(\s*0[uU]?\s*\))?"
)
_LOCAL_VARIABLE = re.compile(r"\b(?:__)?local\s[\w\s]*[\[;,]")
Answer = tuple[str, dict[str, Any] | None]  # the log, and each kernel's facts if it built
_answers: OrderedDict[tuple[Device, str, str], Answer] = OrderedDict()
_remembering = threading.Lock()


class Build:
    """A source that has built for a device."""

    def __init__(self, source: Source, options: str, device: Device) -> None:
        self.source, self.options, self.device = source, options, device
        key = device, source.text, options
        answer = _answers.get(key)
        if answer is None:
            session = session_for(device)
            with session:
                answer = _compile(device, session, source, options)
        with _remembering:
            _answers[key] = answer
            _answers.move_to_end(key)
            if len(_answers) > _REMEMBERED:
                _answers.popitem(last=False)
        self.log, facts = answer
        self.diagnostics = diagnose(self.log, source, device, facts is not None, options)
        self.kernels = {name: BuiltKernel(name, self, f) for name, f in (facts or {}).items()}
        self._types: dict[str, CType] = {**BUILT_IN, "void": VOID}

    @cached_property
    def _declarations(self) -> Declarations:
        return Declarations(self.source.code)

    def typed(self, parameter: Parameter) -> Parameter:
        name = parameter.type_name.removesuffix("*").strip()
        if name not in self._types:
            meaning = (self._declarations.meanings(name) or [(name, 0)])[0][0]
            if parameter.is_image or meaning == "sampler_t":
                return replace(parameter, type_name=str(meaning).split()[-1])
            found = resolve(name, self._declarations, self._evaluate)
            if found is None:
                raise ArgumentError(
                    f'The compiler will not give the size of {name} in "{parameter.declaration}". '
                    "Define the type in full, under a name, above the kernel."
                )
            self._types[name] = found
        return replace(parameter, ctype=self._types[name])

    def _evaluate(self, probe: str, count: int) -> Any:
        text, options = f"{self.source.text}\n{probe}", _for(self.device, self.options)
        return session_for(self.device).call("evaluate", text, options, count)


@dataclass(frozen=True, eq=False)
class BuiltKernel:
    """One kernel of a build."""

    name: str
    build: Build
    facts: dict[str, Any]

    @cached_property
    def device(self) -> Device:
        return self.build.device

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(self.build.typed(Parameter(**facts)) for facts in self.facts["parameters"])

    @property
    def parameter_names(self) -> list[str]:
        return [parameter["name"] for parameter in self.facts["parameters"]]

    @cached_property
    def takes_images(self) -> bool:
        return any(parameter.is_image for parameter in self.parameters)

    @cached_property
    def local_bytes(self) -> int:
        size: int = self.facts["local_mem_size"]
        return size if size > 1 else 0  # NVIDIA says 1 for none

    @cached_property
    def declares_local(self) -> bool:
        """From the source too, because PoCL 5 reports no local memory for any kernel."""
        body = function_body(self.build.source.code, self.name)
        return self.local_bytes > 0 or bool(_LOCAL_VARIABLE.search(body))

    @cached_property
    def one_dimensional(self) -> bool:
        return all(_WORK_ITEM_CALL.findall(self.build.source.code))


def loaded(device: Device, session: Session, source: Source, options: str) -> int:
    """The program's id in the session's worker, which builds it again if it has been restarted."""
    identifier = session.loaded_program(source.text, options)
    if identifier is None:
        log, facts = _compile(device, session, source, options)
        if facts is None:
            diagnose(log, source, device, built=False)
        identifier = session.loaded_program(source.text, options)
    assert identifier is not None
    return identifier


def diagnose(
    log: str, source: Source, device: Device | None, built: bool, options: str = ""
) -> list[Diagnostic]:
    """The log's messages. Raises them if the source has not `built`."""
    found = parse_log(log, source)
    if "-w" in options.split():
        found = [d for d in found if d.severity == "error" or (d.severity == "note" and not built)]
    elif "-Werror" in options.split() and any(d.severity == "warning" for d in found):
        found = [replace(d, severity="error") if d.severity == "warning" else d for d in found]
        built = False
    if not built and not any(diagnostic.severity == "error" for diagnostic in found):
        last_words = " ".join(log.split())[-300:] or "the compiler gave no reason"
        found.append(Diagnostic("error", None, None, None, last_words))
    found = with_hints(found, device)
    if built:
        return found
    errors = counted(sum(diagnostic.severity == "error" for diagnostic in found), "error")
    raise BuildError(f"The build failed with {errors}.\n{describe(found)}", found, log)


def _for(device: Device, options: str) -> str:
    extra = []
    if device.type == "simulator":  # optimised code has instructions that it cannot run
        extra.append("-cl-opt-disable")
    if "cl_nv_compiler_options" in device.extensions:
        extra.append("-cl-nv-verbose")
    # NVIDIA would go on obeying -w in every later build, so `diagnose` acts on these two.
    given = [option for option in options.split() if option not in ("-w", "-Werror")]
    return " ".join(dict.fromkeys([*given, *extra]))


def _compile(device: Device, session: Session, source: Source, options: str) -> Answer:
    worker = session.running
    assert worker
    identifier = worker.new_id()
    try:
        answer: Answer = worker.call(
            "build", identifier, source.text, _for(device, options), marked=True
        )
    except WorkerEnded as ended:
        worker.ending = "the compiler crashed"
        if "Undefined external function" in ended.messages:  # how Oclgrind fails to link
            return ended.messages, None
        raise BuildError(f"The compiler crashed ({ended.cause}).", log=ended.messages) from None
    worker.take_output()  # Clang counts its errors on standard error
    if answer[1] is not None:
        session.keep_program(source.text, options, identifier)
    return answer
