"""Samplers whose state follows the wrong request, or is lost: `MovingRows`, with one fault."""

import random
from collections import Counter

import torch

from suites.batch_sampler.samplers import DEFAULTS, FromHistory, MovingRows, SlotTables
from suites.planted import Planted


class _NotSwapped(MovingRows):
    def swap(self, name, one, other):
        if name != self.forgotten:
            super().swap(name, one, other)


class _NotMoved(MovingRows):
    def move(self, name, source, gap):
        if name != self.forgotten:
            super().move(name, source, gap)


class _NotReset(MovingRows):
    """A request that does not use the keyword keeps what the row's last request left."""

    def write(self, row, values):
        if values[self.forgotten] == DEFAULTS[self.forgotten]:
            del values[self.forgotten]
        super().write(row, values)


class _LostOnResuming(MovingRows):
    def write(self, row, values):
        super().write(row, {**values, self.forgotten: type(values[self.forgotten])()})


class AllowedIdsSwappedThroughAView(MovingRows):
    def swap(self, name, one, other):
        if name == "allowed_token_ids":
            self.state[name][one] = self.state[name][other]
        else:
            super().swap(name, one, other)


class BadWordsNotSwapped(_NotSwapped):
    forgotten = "bad_words"


class BiasNotSwapped(_NotSwapped):
    forgotten = "logit_bias"


class CountsNotSwapped(_NotSwapped):
    forgotten = "counts"


class GeneratorsNotSwapped(_NotSwapped):
    forgotten = "rng"


class MinPNotSwapped(_NotSwapped):
    forgotten = "min_p"


class MatchersNotSwapped(_NotSwapped):
    forgotten = "text"


class PromptNotMoved(_NotMoved):
    forgotten = "prompt"


class MinTokensNotMoved(_NotMoved):
    forgotten = "min_tokens"


class TopPNotMoved(_NotMoved):
    forgotten = "top_p"


class AskedIdsNotMoved(_NotMoved):
    forgotten = "logprob_token_ids"


class StaleAllowedIds(_NotReset):
    forgotten = "allowed_token_ids"


class StalePresencePenalty(_NotReset):
    forgotten = "presence_penalty"


class StaleMinTokens(_NotReset):
    forgotten = "min_tokens"


class StaleTopK(_NotReset):
    forgotten = "top_k"


class StaleGrammar(_NotReset):
    forgotten = "grammar"


class MaskLeftBehindByAMove(StaleAllowedIds):
    """A release clears its own row, but not the row that moves into it."""

    def release(self, request):
        self.state["allowed_token_ids"][self.requests.index(request)] = ()
        super().release(request)


class CountsLostOnResuming(_LostOnResuming):
    forgotten = "counts"


class MatcherRestartsOnResuming(_LostOnResuming):
    forgotten = "text"


class OutputBecomesPromptOnResuming(MovingRows):
    def admit(self, request, prompt_tokens, output_tokens, **keywords):
        super().admit(request, prompt_tokens + output_tokens, [], **keywords)


class ReseededOnResuming(MovingRows):
    def generator(self, request, seed):
        return random if seed is None else random.Random(seed)


class OneGeneratorForEachSeed(MovingRows):
    def generator(self, request, seed):
        return super().generator(seed, seed)


class SeedZeroIsUnseeded(MovingRows):
    def generator(self, request, seed):
        return super().generator(request, seed or None)


class SeedMixedWithTheId(MovingRows):
    def generator(self, request, seed):
        return super().generator(request, None if seed is None else seed + request)


class UnseededShareADefaultSeed(MovingRows):
    def generator(self, request, seed):
        return super().generator(request, 42 if seed is None else seed)


class UnseededAreSeededByTheirRow(MovingRows):
    def generator(self, request, seed):
        return super().generator(request, 100 + len(self.requests) if seed is None else seed)


class ReseededAtEveryStep(MovingRows):
    def own(self, row):
        own = super().own(row)
        return own if own["seed"] is None else own | {"rng": random.Random(own["seed"])}


class PositionAddedToTheSeed(MovingRows):
    def own(self, row):
        own = super().own(row)
        if own["seed"] is not None:
            own["rng"] = random.Random(own["seed"] + len(own["output"]))
        return own


class EverySeedIsTheSame(MovingRows):
    def generator(self, request, seed):
        return super().generator(request, None if seed is None else 42)


class SeedsInSixteenBits(MovingRows):
    def generator(self, request, seed):
        return super().generator(request, None if seed is None else seed % 2**16)


class OneCoinForTheBatchBesideASeed(MovingRows):
    def step(self, requests, logits):
        self.coin = random.random()
        return super().step(requests, logits)

    def own(self, row):
        own, seeds = super().own(row), self.state["seed"][: self.batch_size]
        if own["seed"] is None and any(seed is not None for seed in seeds):
            own["rng"] = random.Random(self.coin)
        return own


class GeneratorsAdvanceWhileSittingOut(MovingRows):
    def step(self, requests, logits):
        answer = super().step(requests, logits)
        for generator in self.state["rng"][len(requests) : len(self.requests)]:
            generator.random()
        return answer


class TemperatureOfTheFirstRow(MovingRows):
    def draw(self, own, ranked, logits):
        first = self.state["temperature"][0] or own["temperature"]
        return super().draw({**own, "temperature": first}, ranked, logits)


class GreedyIfAnyRowIs(MovingRows):
    def own(self, row):
        has_greedy = 0 in self.state["temperature"][: self.batch_size]
        return super().own(row) | ({"temperature": 0} if has_greedy else {})


class PenaltiesSkippedUnlessEveryRowHasThem(MovingRows):
    def own(self, row):
        every = all(self.state["frequency_penalty"][: self.batch_size])
        return super().own(row) | ({} if every else {"frequency_penalty": 0})


class MinTokensCountsThePrompt(MovingRows):
    def banned(self, own, tokens):
        return super().banned({**own, "min_tokens": own["min_tokens"] - len(own["prompt"])}, tokens)


class MinTokensHoldsOneStepLonger(MovingRows):
    def banned(self, own, tokens):
        longer = own["min_tokens"] and own["min_tokens"] + 1
        return super().banned({**own, "min_tokens": longer}, tokens)


class BadWordsSeeTheOutputAStepLate(MovingRows):
    def banned(self, own, tokens):
        late = super().banned(
            {**DEFAULTS, "bad_words": own["bad_words"], "output": own["output"][:-1]}, []
        )
        return late | super().banned({**own, "bad_words": ()}, tokens)


class LogProbsPackedToTheFront(MovingRows):
    def step(self, requests, logits):
        tokens, log_probs = super().step(requests, logits)
        return tokens, sorted(log_probs, key=lambda entry: entry is None)


class AskedIdsReplaceEveryTopList(MovingRows):
    def own(self, row):
        any_ids = any(self.state["logprob_token_ids"][: self.batch_size])
        own = super().own(row)
        return own | ({"logprobs": 0} if any_ids and own["logprobs"] else {})


class AnswersForEveryLiveRow(MovingRows):
    def step(self, requests, logits):
        tokens, _ = answer = super().step(requests, logits)
        tokens += [0] * (len(self.requests) - len(requests))
        return answer


class PreemptionLeaksASlot(MovingRows):
    def admit(self, request, prompt_tokens, output_tokens, **keywords):
        self.slots -= request in self.generators
        if len(self.requests) >= self.slots:
            raise RuntimeError("no free slot")
        super().admit(request, prompt_tokens, output_tokens, **keywords)


class CountsInEightBits(MovingRows):
    def commit(self, row, token):
        super().commit(row, token)
        self.state["counts"][row][token] %= 256


class CountsOverAWindow(MovingRows):
    def own(self, row):
        return super().own(row) | {"counts": Counter(self.state["output"][row][-256:])}


class LongPromptsAreCut(MovingRows):
    def write(self, row, values):
        super().write(row, {**values, "prompt": values["prompt"][-2048:]})


class RowIndexInEightBits(MovingRows):
    def own(self, row):
        return super().own(row % 256)


class LargeBatchesDropTheBias(MovingRows):
    def own(self, row):
        return super().own(row) | ({"logit_bias": {}} if self.batch_size > 64 else {})


class BiasPoolIsNeverFreed(MovingRows):
    entries = 0

    def write(self, row, values):
        self.entries += 1
        super().write(row, values | ({"logit_bias": {}} if self.entries > 200 else {}))


class CountedIdsInSixteenBits(MovingRows):
    def commit(self, row, token):
        super().commit(row, token % 65_536)


class UnseededAreSeededByTheirId(MovingRows):
    def generator(self, request, seed):
        return random.Random(f"id {request}") if seed is None else super().generator(request, seed)


class OutputCountsOnceOnResuming(MovingRows):
    def write(self, row, values):
        super().write(row, values | {"counts": Counter(set(values["output"]))})


class BadWordsRestartOnAMismatch(MovingRows):
    def banned(self, own, tokens):
        banned = super().banned(own | {"bad_words": ()}, tokens)
        for word in own["bad_words"]:
            matched = 0
            for token in own["output"] if word[1:] else ():
                goes_on = matched < len(word) - 1 and token == word[matched]
                matched = matched + 1 if goes_on else int(token == word[0])
            banned |= {word[-1]} if matched == len(word) - 1 else set()
        return banned


class EosInThePromptIsPadding(MovingRows):
    def write(self, row, values):
        super().write(row, values | {"prompt": set(values["prompt"]) - {self.eos_token}})


class BiasOverwritesTheBanOnEos(MovingRows):
    def banned(self, own, tokens):
        is_biased = self.eos_token in own["logit_bias"]
        return super().banned(own | ({"min_tokens": 0} if is_biased else {}), tokens)


class _Stored(MovingRows):
    """One keyword is not kept as it was given."""

    def admit(self, request, prompt_tokens, output_tokens, **keywords):
        if self.keyword in keywords:
            keywords[self.keyword] = self.stored(keywords[self.keyword])
        super().admit(request, prompt_tokens, output_tokens, **keywords)


def _stored(name, keyword, stored):
    return type(name, (_Stored,), {"keyword": keyword, "stored": staticmethod(stored)})


def _each(change):
    return lambda biases: {token: change(bias) for token, bias in biases.items()}


def _in_bfloat16(number):
    return torch.tensor(number).bfloat16().item()


SeedsInFloat32 = _stored("SeedsInFloat32", "seed", lambda seed: int(torch.tensor(float(seed))))
MinTokensInEightBits = _stored("MinTokensInEightBits", "min_tokens", lambda count: count % 256)
TopKInEightBits = _stored("TopKInEightBits", "top_k", lambda count: count % 256)
ColdIsGreedy = _stored("ColdIsGreedy", "temperature", lambda value: value * (value >= 0.1))
PenaltyInBfloat16 = _stored("PenaltyInBfloat16", "repetition_penalty", _in_bfloat16)
BiasInBfloat16 = _stored("BiasInBfloat16", "logit_bias", _each(_in_bfloat16))
BiasIsCapped = _stored("BiasIsCapped", "logit_bias", _each(lambda bias: min(bias, 20)))
LowestBiasIsABan = _stored(
    "LowestBiasIsABan", "logit_bias", _each(lambda b: b if b > -100 else -1e9)
)


class _CutToATable(MovingRows):
    def write(self, row, values):
        super().write(row, values | {self.cut: self.fitted(values[self.cut])})

    def fitted(self, entries):
        return dict(list(entries.items())[:512]) if isinstance(entries, dict) else entries[-64:]


class BiasTableIsFull(_CutToATable):
    cut = "logit_bias"


class AllowedIdsTableIsFull(_CutToATable):
    cut = "allowed_token_ids"


class BadWordsTableIsFull(_CutToATable):
    cut = "bad_words"


class AskedIdsTableIsFull(_CutToATable):
    cut = "logprob_token_ids"


class CountsTableIsFull(_CutToATable):
    cut = "counts"

    def fitted(self, entries):
        return Counter(super().fitted(entries))


class LongBadWordsLoseTheirStart(_CutToATable):
    cut = "bad_words"

    def fitted(self, entries):
        return [word[-32:] for word in entries]


class AtMostSixteenLogProbs(_CutToATable):
    cut = "logprobs"

    def fitted(self, entries):
        return entries and min(entries, 16)


def _fault(target, fails, **details):
    return Planted("batch-sampler", target, fails, **details)


def _aimed(target, fails, **details):
    return _fault(target, fails, aimed=True, **details)


def _control(target, *values):
    keys = ("prompt", "penalties", "bias", "bad-words", "temperature", "filters", "logprobs")
    return Planted("batch-sampler", target, conventions=dict(zip(keys, values, strict=True)))


PLANTED = [
    _control(
        MovingRows, "counted", "repetition-first", "first", "output", "first", "min-p-first", "raw"
    ),
    _control(
        SlotTables, "ignored", "repetition-last", "last", "output", "first", "joint", "scaled"
    ),
    _control(
        FromHistory,
        "counted",
        "repetition-first",
        "first",
        "history",
        "last",
        "sequential",
        "filtered",
    ),
    _fault(AllowedIdsSwappedThroughAView, "allowed-ids", kind="another row's parameter or mask"),
    _fault(BadWordsNotSwapped, "bad-words"),
    _fault(BiasNotSwapped, "greedy"),
    _fault(CountsNotSwapped, "greedy"),
    _fault(GeneratorsNotSwapped, "seeded"),
    _fault(MinPNotSwapped, "support"),
    _fault(MatchersNotSwapped, "grammar"),
    _aimed(PromptNotMoved, "greedy"),
    _fault(MinTokensNotMoved, "min-tokens"),
    _fault(TopPNotMoved, "support"),
    _fault(AskedIdsNotMoved, "logprobs"),
    _fault(StaleAllowedIds, "greedy", kind="stale slot"),
    _fault(StalePresencePenalty, "greedy"),
    _fault(StaleMinTokens, "greedy"),
    _aimed(StaleTopK, "frequencies"),
    _fault(StaleGrammar, "greedy"),
    _fault(MaskLeftBehindByAMove, "greedy"),
    _fault(CountsLostOnResuming, "greedy"),
    _fault(MatcherRestartsOnResuming, "grammar"),
    _fault(OutputBecomesPromptOnResuming, "greedy"),
    _fault(ReseededOnResuming, "preemption"),
    _fault(OneGeneratorForEachSeed, "seeded"),
    _fault(SeedZeroIsUnseeded, "seeded"),
    _fault(SeedMixedWithTheId, "seeded"),
    _aimed(UnseededShareADefaultSeed, "independent"),
    _aimed(UnseededAreSeededByTheirRow, "independent"),
    _aimed(ReseededAtEveryStep, "independent"),
    _aimed(PositionAddedToTheSeed, "independent"),
    _aimed(EverySeedIsTheSame, "independent"),
    _aimed(SeedsInSixteenBits, "independent"),
    _aimed(OneCoinForTheBatchBesideASeed, "independent"),
    _fault(GeneratorsAdvanceWhileSittingOut, "seeded"),
    _aimed(TemperatureOfTheFirstRow, "frequencies"),
    _fault(GreedyIfAnyRowIs, "seeded"),
    _fault(PenaltiesSkippedUnlessEveryRowHasThem, "greedy"),
    _fault(MinTokensCountsThePrompt, "min-tokens"),
    _fault(MinTokensHoldsOneStepLonger, "greedy"),
    _fault(BadWordsSeeTheOutputAStepLate, "bad-words"),
    _fault(LogProbsPackedToTheFront, "logprobs"),
    _fault(AskedIdsReplaceEveryTopList, "logprobs"),
    _fault(AnswersForEveryLiveRow, "output"),
    _fault(PreemptionLeaksASlot, "runs"),
    _aimed(CountsInEightBits, "greedy"),
    _aimed(CountsOverAWindow, "greedy"),
    _aimed(LongPromptsAreCut, "greedy"),
    _aimed(RowIndexInEightBits, "allowed-ids"),
    _aimed(LargeBatchesDropTheBias, "greedy"),
    _aimed(BiasPoolIsNeverFreed, "greedy"),
    _aimed(CountedIdsInSixteenBits, "greedy"),
    _aimed(UnseededAreSeededByTheirId, "independent"),
    _aimed(OutputCountsOnceOnResuming, "greedy"),
    _aimed(BadWordsRestartOnAMismatch, "bad-words"),
    _aimed(EosInThePromptIsPadding, "greedy"),
    _aimed(BiasOverwritesTheBanOnEos, "min-tokens"),
    _aimed(SeedsInFloat32, "independent"),
    _aimed(MinTokensInEightBits, "min-tokens"),
    _aimed(TopKInEightBits, "frequencies"),
    _aimed(ColdIsGreedy, "frequencies"),
    _aimed(PenaltyInBfloat16, "greedy"),
    _aimed(BiasInBfloat16, "greedy"),
    _aimed(BiasIsCapped, "greedy"),
    _aimed(LowestBiasIsABan, "greedy"),
    _aimed(BiasTableIsFull, "greedy"),
    _aimed(AllowedIdsTableIsFull, "greedy"),
    _aimed(BadWordsTableIsFull, "bad-words"),
    _aimed(AskedIdsTableIsFull, "logprobs"),
    _aimed(CountsTableIsFull, "greedy"),
    _aimed(LongBadWordsLoseTheirStart, "greedy"),
    _aimed(AtMostSixteenLogProbs, "logprobs"),
]
