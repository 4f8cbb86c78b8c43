"""Servers with one planted fault each, and correct ones. Each starts when it is called."""

import contextlib

from suites.planted import Planted
from suites.server import echoing
from suites.server.faults import FAULTS
from suites.server.reference import Reference
from suites.server.serving import serve


def _target(name, make_answer):
    def target():
        return serve(make_answer())

    target.__name__ = target.__qualname__ = name.replace("-", "_")
    globals()[target.__name__] = target
    return target


def _faulty(name):
    return _target(name, lambda: FAULTS[name].in_front_of(Reference()))


@contextlib.contextmanager
def plain():
    with serve(Reference()) as address:
        yield address


def with_defaults_of_its_own():
    defaults = {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05}
    counts = ("repetition", "frequency")
    return serve(Reference(defaults, temperature_first=False, window=64, prompt_counts=counts))


def with_defaults_that_stay_on():
    defaults = {"top_k": 5, "min_p": 0.05, "repetition_penalty": 1.1, "seed": 3}
    return serve(Reference(defaults, ignores=("top_k", "min_p", "repetition_penalty"), window=20))


def with_processed_log_probs():
    return serve(Reference(min_p_first=True, prompt_counts=(), log_probs="processed"))


def refusing_much():
    refuses = ("top_k", "min_p", "logit_bias", "n", "stream_options", "tools")
    return serve(Reference(refuses=refuses, log_probs="scaled", vocabulary=151_936, base=""))


def reciting():
    return serve(echoing.Echo())


def reciting_with_spaces_in_vllms_fields():
    return serve(echoing.Echo(wrapper="structured_outputs", separators=(", ", ": ")))


def _faulty_reciter(name):
    return _target(name, lambda: echoing.FAULTS[name].in_front_of(echoing.Echo()))


def _control(target, **conventions):
    named = {key.replace("_", "-"): value for key, value in conventions.items()}
    return Planted("server", target, conventions=named)


PLANTED = [
    _control(plain, temperature="first", order="sequential", prompt="repetition", log_probs="raw"),
    _control(with_defaults_of_its_own, temperature="last", prompt="every-penalty"),
    _control(with_defaults_that_stay_on, temperature="first"),
    _control(
        with_processed_log_probs, order="min-p-first", prompt="ignored", log_probs="processed"
    ),
    _control(refusing_much, log_probs="scaled"),
    *(
        Planted("server", control, options=echoing.EVERY_INPUT)
        for control in (reciting, reciting_with_spaces_in_vllms_fields)
    ),
    *(
        Planted("server", _faulty_reciter(name), fault.breaks, options=fault.inputs)
        for name, fault in echoing.FAULTS.items()
    ),
    # Each needs a survey of its own. test_judge.py catches them all with one, in `make test`.
    *(
        Planted("server", _faulty(name), fault.breaks, aimed=True, slow=True)
        for name, fault in FAULTS.items()
    ),
]
