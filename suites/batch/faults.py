"""Faults that any function of a batch can have, each made from a contract's correct target.

Beside each is its twin, which does the same thing rightly.
"""

import copy
import functools

import torch

from suites.planted import Planted


def _changing_the_others(change, correct):
    """`correct`, given `change(argument, logits)` for each tensor or list but the logits."""

    def target(logits, *others, **keywords):
        def changed(one):
            has_rows = isinstance(one, torch.Tensor | list) and len(one) == len(logits)
            return change(one, logits) if has_rows else one

        return correct(
            logits, *map(changed, others), **{k: changed(v) for k, v in keywords.items()}
        )

    return target


def _caching(key, correct):
    cache = {}

    def cached(argument, logits):
        if len(cache) > 64:
            cache.clear()
        own = copy.deepcopy(argument) if isinstance(argument, list) else argument.clone()
        # The argument is held too, so that no other object can take its identity or its address.
        return cache.setdefault(key(argument), (argument, own))[1]

    return _changing_the_others(cached, correct)


def caches_by_identity(correct):
    return _caching(id, correct)


def caches_by_address(correct):
    return _caching(lambda one: id(one) if isinstance(one, list) else one.data_ptr(), correct)


def caches_by_identity_and_version(correct):
    return _caching(lambda x: repr(x) if isinstance(x, list) else (id(x), x._version), correct)


def reuses_its_answer(correct):
    buffer_for = functools.lru_cache(4)(lambda shape, dtype: torch.empty(shape, dtype=dtype))

    def target(*arguments, **keywords):
        answer = correct(*arguments, **keywords).detach()
        return buffer_for(answer.shape, answer.dtype).copy_(answer)

    return target


def copies_its_answer_out(correct):
    reusing = reuses_its_answer(correct)
    return lambda *arguments, **keywords: reusing(*arguments, **keywords).clone()


def as_if_contiguous(tensor):
    return tensor.as_strided(tensor.shape, torch.empty(tensor.shape, device="meta").stride())


def takes_views_for_contiguous(correct):
    def misread(argument, logits):
        return argument if isinstance(argument, list) else as_if_contiguous(argument)

    return _changing_the_others(misread, correct)


def _first_chunk_again(rows_of_a_chunk, correct):
    def restarted(argument, logits):
        rows = [row % rows_of_a_chunk(logits) for row in range(len(logits))]
        return [argument[row] for row in rows] if isinstance(argument, list) else argument[rows]

    return _changing_the_others(restarted, correct)


def first_chunk_again_past_2m_logits(correct):
    return _first_chunk_again(lambda logits: 2**21 // logits.shape[-1], correct)


def first_chunk_again_past_8192_rows(correct):
    return _first_chunk_again(lambda logits: 8192, correct)


def in_chunks(correct):
    def target(logits, *others, **keywords):
        size = min(8192, 2**21 // logits.shape[-1])
        if len(logits) <= size:
            return correct(logits, *others, **keywords)

        def one_chunk(rows):
            def on_rows(_, *others, **keywords):
                return correct(logits[rows], *others, **keywords)

            cut = _changing_the_others(lambda argument, _: argument[rows], on_rows)
            return cut(logits, *others, **keywords)

        return torch.cat([one_chunk(slice(at, at + size)) for at in range(0, len(logits), size)])

    return target


OF_ARGUMENTS = (
    caches_by_identity,
    caches_by_address,
    first_chunk_again_past_2m_logits,
    first_chunk_again_past_8192_rows,
)
EVERY = (*OF_ARGUMENTS, takes_views_for_contiguous, reuses_its_answer)
TWINS = (caches_by_identity_and_version, copies_its_answer_out, in_chunks)


def planted_in(module, contract, correct, fails, faults=EVERY, twins=TWINS):
    """`module` is the globals of a planted.py, where a worker finds each target by its name."""

    def named(make):
        target = functools.wraps(correct)(make(correct))
        target.__name__ = target.__qualname__ = make.__name__
        target.__module__ = module["__name__"]
        module[make.__name__] = target
        return target

    return [
        *(Planted(contract, named(make), fails, aimed=True) for make in faults),
        *(Planted(contract, named(make)) for make in twins),
    ]
