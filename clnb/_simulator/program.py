"""A kernel, decoded once and ready to run."""

from dataclasses import dataclass
from functools import lru_cache

from .._base import deadline
from .._clang import ir
from . import builtins
from .decoding import Decoder, Wanted
from .flow import Block, Flow, Loop
from .steps import Body, Closure, DecodedStep, closure
from .variables import RegionLayout

_LONGEST_STRETCH = 256  # of steps in one block, between two looks at the clock


@dataclass(eq=False, slots=True)
class Code:
    """What the scheduler needs to run one block."""

    block: Block
    steps: list[Closure]
    read: tuple[int, ...]  # registers that other blocks wrote
    written: tuple[int, ...]  # registers that other blocks read
    choice: int | None
    targets: list[int]
    cases: list[int] | None  # of a switch, for each target but the first
    cost: int  # how many instructions it stands for


@dataclass(eq=False)
class LoopState:
    """The registers that decide what a loop does. A pass that changes none makes no progress."""

    carried: tuple[int, ...]  # from one pass to the next
    inner: tuple[int, ...]  # the others
    polls: bool  # some come from an atomic or from volatile memory
    reads: bool  # some come from memory, or from a built-in that has effects
    inside: list[Loop]


class DecodedProgram:
    def __init__(self, module: ir.Module, kernel: ir.KernelFunction, wanted: Wanted) -> None:
        self.flow = Flow(module, kernel, builtins.waits)
        self.layout = RegionLayout(module, kernel)
        decoder = Decoder(self.layout, self.flow, wanted)
        self._bodies = [decoder.body(block) for block in self.flow.blocks]
        self.values, self.parameters = decoder.values, decoder.parameters
        for body in self._bodies:
            deadline.check()
            body.skip_copies()
        self._changing = set().union(*(body.outputs() for body in self._bodies))
        needed = self._needed_at_start()
        for block, body in zip(self.flow.blocks, self._bodies, strict=True):
            body.drop_unused(set().union(*(needed[one.number] for one in block.successors)))
        self._needed = self._needed_at_start()
        shared = set().union(*self._needed)
        self.code = [self._code(block, shared) for block in self.flow.blocks]
        self.loops = {loop: self._state(loop) for loop in self.flow.loops}
        # Of all the lanes that retry a compare-and-swap, only one gets on in each pass.
        self.retries = any(
            site.block.loop and builtins.compares_and_swaps(site.instruction)
            for site in self.flow.sites
        )

    def _needed_at_start(self) -> list[set[int]]:
        needed = [body.inputs() & self._changing for body in self._bodies]
        outputs = [body.outputs() for body in self._bodies]
        known = -1
        while known < (known := sum(map(len, needed))):
            for block in reversed(self.flow.blocks):
                deadline.check()
                for successor in block.successors:
                    needed[block.number] |= needed[successor.number] - outputs[block.number]
        return needed

    def _code(self, block: Block, shared: set[int]) -> Code:
        body, cases = self._bodies[block.number], None
        if body.choice is not None and (last := block.sites[-1].instruction).opcode == "switch":
            cases = [int(one.value) for one in last.operands[1:] if isinstance(one, ir.Number)]
        steps: list[Closure] = []
        for start in range(0, len(body.steps), _LONGEST_STRETCH):
            deadline.check()
            if start:
                steps.append(lambda registers, context: deadline.check())
            steps += map(closure, body.steps[start : start + _LONGEST_STRETCH])
        return Code(
            block,
            steps,
            tuple(body.inputs() & self._changing),
            tuple(body.outputs() & shared),
            body.choice,
            [successor.number for successor in block.successors],
            cases,
            sum(site.instruction.opcode not in ("declare", "alloca") for site in block.sites) or 1,
        )

    def _state(self, loop: Loop) -> LoopState:
        bodies: list[Body] = self._bodies[loop.first.number : loop.last.number + 1]
        steps = [step for body in bodies for step in body.steps]
        choices = {body.choice for body in bodies if body.choice is not None}
        deciding = _sources(steps, choices)
        polls = any(step.polls and step.result in deciding for step in steps)
        reads = any(step.effects and step.result in deciding for step in steps)
        # A compare-and-swap that fails now may succeed with other operands.
        operands = {operand for step in steps if step.polls for operand in step.operands}
        state = _sources(steps, deciding | operands) & {step.result for step in steps}
        carried = state & self._needed[loop.first.number]
        inside = [one for one in self.flow.loops if one is not loop and one.last in loop]
        return LoopState(tuple(carried), tuple(state - carried), polls, reads, inside)


def _sources(steps: list[DecodedStep], registers: set[int]) -> set[int]:
    """The registers, and all those that they are computed from."""
    found, known = set(registers), -1
    while known < (known := len(found)):
        deadline.check()
        for step in reversed(steps):
            if step.result in found:
                found.update(step.operands)
    return found


@lru_cache(maxsize=32)
def program_of(module: ir.Module, kernel: str, wanted: Wanted) -> DecodedProgram:
    return DecodedProgram(module, module.kernels[kernel], wanted)
