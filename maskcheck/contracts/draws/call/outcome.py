"""What a verifier did on a case."""

from dataclasses import dataclass, field

from maskcheck.batch.frequencies import Concordance
from maskcheck.contracts.draws.call.timing import Fastest
from maskcheck.oracle.speculative import Tokens


@dataclass(frozen=True)
class Seen:
    """One answer that was given for one tuple of drafts."""

    drafts: Tokens
    """As columns of the models' rows."""
    answer: Tokens
    """The returned ids, padding and all."""
    counts: tuple[int, int] = (1, 0)
    """How often, in the first and in the second half of the requests."""
    chance: float = 0.0
    """In a sweep: the share of all coins that give this answer."""
    request: int | None = None
    """For listed requests: which one."""

    @property
    def emitted(self) -> Tokens:
        """The answer up to its first -1."""
        return self.answer[: (*self.answer, -1).index(-1)]


@dataclass(frozen=True)
class Verified:
    seen: tuple[Seen, ...] = ()
    unreadable: str = ""
    """Why there are no tokens to judge, if there are none."""
    exact: bool = False
    """A sweep was completed, so the chances are the whole distribution."""
    pairs: tuple[Concordance, ...] = ()
    asked_again: bool = False
    """Some request was made again in other company, and its answer could be compared."""
    moved: str = ""
    """How its answer changed then, if it did."""
    written: str = ""
    """How it changed an argument other than logits, if it did."""
    malformed: str = ""
    """Where answers are given by bin: one with a token that is out of range, or is no draft."""
    fastest: Fastest | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Named:
    """The outcome while it is open whether the target starts from logits. It is not called."""

    parameters: tuple[str, ...]


class NoTokens(Exception):
    """The target returned something that is not token ids. The message says what."""
