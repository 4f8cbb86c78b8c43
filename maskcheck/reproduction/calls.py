"""The lines for one call: those that build its arguments, and those that show what it did."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor

from maskcheck.reproduction.arguments import Memory, expression, joined, subgroup
from maskcheck.reproduction.gradients import Gradients
from maskcheck.reproduction.helpers import allowed_tokens, digest
from maskcheck.reproduction.steps import Code, NoReproduction, Shown

_INDENT = "    "


class Call:
    def __init__(
        self,
        callee: str,
        names: Sequence[str],
        positional: Sequence[Any],
        keywords: Mapping[str, Any],
        builds: str,
    ) -> None:
        """`builds` is the variable for the object that it returns, if it returns one."""
        self._callee, self._builds, self._keywords = callee, builds, keywords
        self._arguments = {**dict(zip(names, positional, strict=False)), **keywords}
        self.before: list[Code] = []
        self.code: Code = ()
        self.groups = tuple(filter(None, map(subgroup, keywords.values())))
        self._variables: dict[str, str] = {}
        self._memories: dict[str, tuple[Memory, tuple[Tensor, Tensor]]] = {}
        self._memory_variables: dict[str, str] = {}
        self._digests: dict[str, str] = {}
        self._suffix = ""
        self._answer: Any = None
        self._earlier: tuple[Any, str] | None = None
        """The answer of the call before, and its digest."""
        self._earlier_variable = ""

    def prepare(self, last: "Call | None", gradients: Gradients, faithful: bool) -> None:
        """`last` is the call of the same function before this one."""
        self._suffix = gradients.suffix_for(self._arguments.values())
        written = []
        for name, value in self._arguments.items():
            code = self._argument(name, value, last, gradients, faithful)
            written.append((f"{name}=", *code) if name in self._keywords else code)
        self.code = (f"{self._callee}(", *joined(written), ")")
        if last and last._answer is not None:
            self._earlier = (last._answer, digest(last._answer))
            self._earlier_variable = f"answer{last._suffix}"

    def _argument(
        self, name: str, value: Any, last: "Call | None", gradients: Gradients, faithful: bool
    ) -> Code:
        # An object may keep and change the lists that its methods are given.
        is_watched = isinstance(value, list | dict) and self._callee == "target"
        if not (is_watched or hasattr(value, "tolist")):
            return expression(value, name)
        variable = name + self._suffix
        if isinstance(value, Tensor):
            memory = Memory.of(value)
            self._memories[name] = (memory, memory.bits())
        else:
            self._digests[name] = digest(value)

        if last and self._builds and last._digests.get(name) == self._digests.get(name, ""):
            pass  # A vocabulary is long, and the variable still holds it.
        elif last and faithful and _is_kept(value, last._arguments.get(name)):
            variable = last._variables[name]
            self.before.append((f"overwrite({variable}, ", *expression(value, name), ")"))
            if name in last._memory_variables:
                self._memory_variables[name] = last._memory_variables[name]
        elif isinstance(value, Tensor):
            self._build_tensor(name, variable, faithful)
        else:
            self.before.append((f"{variable} = ", *expression(value, name)))
        self._variables[name] = variable
        if isinstance(value, Tensor) and value.requires_grad:
            self.before += gradients.watch_input(variable, value)
        return (variable,)

    def _build_tensor(self, name: str, variable: str, faithful: bool) -> None:
        memory, _ = self._memories[name]
        if memory.is_far or (faithful and not memory.is_all_used):
            around = self._memory_variables[name] = f"memory_of_{variable}"
            self.before.append((f"{around} = ", *memory.whole(name)))
            self.before.append((f"{variable} = {memory.view_of(around)}",))
        else:
            self.before.append((f"{variable} = ", *memory.with_its_strides(name)))

    def finish(self, gradients: Gradients, fills_bitmask: bool, answer: Any) -> list[Code | Shown]:
        """The call itself, and what is to be printed after it."""
        if self._builds:
            return [(f"{self._builds} = ", *self.code)]
        self._answer, variable = answer, f"answer{self._suffix}"
        changes = self._changes(fills_bitmask, in_place=answer is None)
        gradients.watch_answer(variable, answer)
        gradients.then_show(lambda: self._changes(fills_bitmask, in_place=False))
        if answer is None:
            return [self.code, *changes]
        if self._callee != "target":
            return [Shown(self.code, digest(answer)), *changes]
        lines: list[Code | Shown] = [(f"{variable} = ", *self.code)]
        lines += [Shown((variable,), digest(answer)), *changes]
        if self._earlier and (now := digest(self._earlier[0])) != self._earlier[1]:
            # This call has written to what the one before it returned.
            kept = (f"earlier_answer = {self._earlier_variable}",)
            return [kept, *lines, Shown(("earlier_answer",), now)]
        return lines

    def _changes(self, fills_bitmask: bool, in_place: bool) -> list[Shown]:
        """A call that returns nothing answers in its first array, even if it left that alone."""
        shown = []
        for place, (name, variable) in enumerate(self._variables.items()):
            value = self._arguments[name]
            if name in self._memories:
                memory, before = self._memories[name]
                changed, strayed = memory.changes(before)
                self._memories[name] = (memory, memory.bits())
            else:
                changed, strayed = digest(value) != self._digests[name], False
            if fills_bitmask and name in self._memories:
                shown.append(Shown((f"allowed_tokens({variable})",), digest(allowed_tokens(value))))
            elif (changed or (in_place and not place)) and value is not self._answer:
                shown.append(Shown((variable,), digest(value)))
            if strayed and name not in self._memory_variables:
                raise NoReproduction(f"it writes outside its argument {name}")
            if strayed:
                shown.append(Shown((self._memory_variables[name],), digest(memory.watched)))
        return shown

    @staticmethod
    def attempt(code: Code, error: BaseException | None) -> list[Code | Shown]:
        """For a call that raised, or with no error, one that did not end at all."""
        caught: Code | Shown = (f"{_INDENT}show(error)",)
        if error is not None:
            caught = Shown(("error",), digest(error), _INDENT)
        return [("try:",), (_INDENT, *code), ("except BaseException as error:",), caught]


def _is_kept(value: Any, earlier: Any) -> bool:
    """Whether the contract has written new values into the argument of the call before."""
    if not isinstance(value, Tensor) or not isinstance(earlier, Tensor):
        return value is earlier and isinstance(value, list | dict)
    places = [(one.data_ptr(), one.shape, one.stride(), one.dtype) for one in (value, earlier)]
    can_be_written = 0 not in value.stride() and value.numel() > 0
    return places[0] == places[1] and can_be_written
