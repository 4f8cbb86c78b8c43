"""Three correct samplers, each built another way. None uses the oracle's arithmetic."""

import functools
import math
import random
from collections import Counter

import numpy as np
import torch

from maskcheck.oracle.grammar import allowed, language

DEFAULTS = {
    "temperature": 1.0,
    "top_k": None,
    "top_p": None,
    "min_p": None,
    "seed": None,
    "repetition_penalty": 1.0,
    "frequency_penalty": 0.0,
    "presence_penalty": 0.0,
    "logit_bias": {},
    "allowed_token_ids": (),
    "bad_words": (),
    "min_tokens": 0,
    "logprobs": None,
    "logprob_token_ids": (),
    "grammar": None,
}


def _ends_with(history, start):
    return not start or history[-len(start) :] == start


def _reported(log_probs, token, count, asked_ids):
    """`log_probs` is a NumPy row."""
    if count is None and not asked_ids:
        return None
    top = np.argsort(-log_probs)[: count or 0].tolist()
    return {one: float(log_probs[one]) for one in (token, *top, *asked_ids)}


class MovingRows:
    """A list for each kind of state, with an entry for each row. Rows move to fill gaps, and swap
    into the order of each step. A seeded request has a generator, which outlives a preemption.

    Its steps are small methods, so that a planted fault can replace one.
    """

    def __init__(self, vocab_size, slots, eos_token, *, tokens):
        self.slots, self.eos_token, self.tokens = slots, eos_token, tokens
        fresh = {**DEFAULTS, "prompt": (), "output": (), "counts": {}, "text": b"", "rng": None}
        self.state = {name: [value] * slots for name, value in fresh.items()}
        self.requests, self.generators = [], {}

    def admit(self, request, prompt_tokens, output_tokens, **keywords):
        values = {**DEFAULTS, **keywords, "prompt": prompt_tokens, "output": output_tokens}
        values["counts"] = Counter(output_tokens)
        values["text"] = b"".join(self.tokens[token] for token in output_tokens)
        values["rng"] = self.generator(request, values["seed"])
        self.write(len(self.requests), values)
        self.requests.append(request)

    def generator(self, request, seed):
        if seed is None:
            return random
        return self.generators.setdefault(request, random.Random(seed))

    def write(self, row, values):
        for name, value in values.items():
            self.state[name][row] = value

    def release(self, request):
        row, last = self.requests.index(request), len(self.requests) - 1
        for name in self.state:
            self.move(name, last, row)
        self.requests[row] = self.requests[last]
        self.requests.pop()

    def move(self, name, source, gap):
        self.state[name][gap] = self.state[name][source]

    def swap(self, name, one, other):
        column = self.state[name]
        column[one], column[other] = column[other], column[one]

    def reorder(self, requests):
        for row, request in enumerate(requests):
            if (other := self.requests.index(request)) != row:
                self.requests[row], self.requests[other] = request, self.requests[row]
                for name in self.state:
                    self.swap(name, row, other)

    def step(self, requests, logits):
        self.reorder(requests)
        self.batch_size = len(requests)
        answers = [self.sample(self.own(row), x) for row, x in enumerate(logits.double().numpy())]
        for row, (token, _) in enumerate(answers):
            self.commit(row, token)
        return tuple(map(list, zip(*answers, strict=True)))

    def own(self, row):
        return {name: column[row] for name, column in self.state.items()}

    def commit(self, row, token):
        self.state["output"][row].append(token)
        self.state["counts"][row][token] += 1
        self.state["text"][row] += self.tokens[token]

    def sample(self, own, row):
        finite = np.flatnonzero(row > -np.inf)
        logits = dict(zip(finite.tolist(), row[finite].tolist(), strict=True))
        banned = self.banned(own, list(logits))
        # A row with nothing left gives its first token, as an argmax would.
        left = {t: self.penalised(own, t, x) for t, x in logits.items() if t not in banned} or {
            0: 0
        }
        ranked = sorted(left, key=left.get, reverse=True)
        token = self.draw(own, ranked, left) if own["temperature"] else ranked[0]
        log_probs = row - math.log(sum(map(math.exp, logits.values())))
        return token, _reported(log_probs, token, own["logprobs"], own["logprob_token_ids"])

    def banned(self, own, tokens):
        banned = {word[-1] for word in own["bad_words"] if _ends_with(own["output"], word[:-1])}
        if own["allowed_token_ids"]:
            banned |= set(tokens).difference(own["allowed_token_ids"])
        if len(own["output"]) < own["min_tokens"]:
            banned.add(self.eos_token)
        if own["grammar"]:
            valid = allowed(language(own["grammar"]), own["text"], self.tokens, [self.eos_token])
            banned |= set(tokens) - valid
        return banned

    def penalised(self, own, token, logit):
        logit += own["logit_bias"].get(token, 0)
        count, penalty = own["counts"].get(token, 0), own["repetition_penalty"]
        if count or token in own["prompt"]:
            logit = logit / penalty if logit > 0 else logit * penalty
        return logit - own["frequency_penalty"] * count - own["presence_penalty"] * (count > 0)

    def draw(self, own, ranked, logits):
        weights = [math.exp((logits[t] - logits[ranked[0]]) / own["temperature"]) for t in ranked]
        weights = [weight for weight in weights if weight >= (own["min_p"] or 0)][: own["top_k"]]
        needed = (own["top_p"] or 1) * sum(weights)
        while len(weights) > 1 and sum(weights[:-1]) >= needed:
            weights.pop()
        return own["rng"].choices(ranked[: len(weights)], weights)[0]


@functools.cache
def _compiler(tokens, eos_token):
    import xgrammar

    vocabulary = xgrammar.TokenizerInfo(list(tokens), stop_token_ids=[eos_token])
    return xgrammar.GrammarCompiler(vocabulary, max_threads=1)


class SlotTables:
    """Float32 tensors with a row for each slot, which a step gathers. Slots never move. A seeded
    request's noise is made from its seed and position. xgrammar matches the grammars."""

    def __init__(self, vocab_size, slots, eos_token, *, tokens, device):
        self.eos_token, self.tokens, self.device = eos_token, tokens, device
        self.free, self.slot_of, self.extras = list(range(slots)), {}, {}
        self.numbers = torch.zeros(slots, 7, device=device)
        self.bias = torch.zeros(slots, vocab_size, device=device)
        self.counts = torch.zeros(slots, vocab_size, device=device)

    def admit(self, request, prompt_tokens, output_tokens, **keywords):
        own = {**DEFAULTS, **keywords, "output": output_tokens, "matcher": None}
        slot = self.slot_of[request] = self.free.pop()
        self.extras[request], size = own, self.bias.shape[1]
        filters = [own["top_k"] or size, own["top_p"] or 2.0, own["min_p"] or 0.0]
        penalties = [own[f"{name}_penalty"] for name in ("repetition", "frequency", "presence")]
        self.numbers[slot] = torch.tensor([own["temperature"], *filters, *penalties])
        bias = np.full(size, -np.inf if own["allowed_token_ids"] else 0.0, dtype=np.float32)
        bias[list(own["allowed_token_ids"])] = 0
        bias[list(own["logit_bias"])] += list(own["logit_bias"].values())
        self.bias[slot] = torch.from_numpy(bias)
        self.counts[slot] = torch.tensor(output_tokens, dtype=torch.long).bincount(minlength=size)
        if own["grammar"]:
            import xgrammar

            compiled = _compiler(tuple(self.tokens), self.eos_token).compile_grammar(own["grammar"])
            own["matcher"] = xgrammar.GrammarMatcher(compiled)
            for token in output_tokens:
                own["matcher"].accept_token(token)

    def release(self, request):
        self.free.append(self.slot_of.pop(request))

    def _banned(self, own):
        banned = [word[-1] for word in own["bad_words"] if _ends_with(own["output"], word[:-1])]
        banned += [self.eos_token] * (len(own["output"]) < own["min_tokens"])
        if own["matcher"]:
            words = torch.zeros(1, -(-len(self.tokens) // 32), dtype=torch.int32)
            own["matcher"].fill_next_token_bitmask(words)
            bits = words[0].tolist()
            banned += [t for t in range(len(self.tokens)) if not bits[t // 32] >> t % 32 & 1]
        return banned

    def step(self, requests, logits):
        slots = torch.tensor([self.slot_of[request] for request in requests], device=self.device)
        extras = [self.extras[request] for request in requests]
        temperature, k, p, min_p, repetition, frequency, presence = self.numbers[slots].T[..., None]
        counts = self.counts[slots]
        logits = logits - frequency * counts - presence * (counts > 0)
        repeated = torch.where(logits > 0, logits / repetition, logits * repetition)
        logits = torch.where(counts > 0, repeated, logits) + self.bias[slots]
        noise = torch.empty(logits.shape).exponential_()
        for row, own in enumerate(extras):
            if banned := self._banned(own):
                logits[row, banned] = -torch.inf
            if own["seed"] is not None:
                generator = np.random.default_rng([own["seed"], len(own["output"])])
                noise[row] = torch.from_numpy(generator.exponential(size=logits.shape[1]))

        log_probs = (logits / torch.where(temperature > 0, temperature, 1)).log_softmax(-1)
        probs, order = log_probs.exp().sort(descending=True)
        ranks = torch.arange(logits.shape[1], device=self.device)
        kept = (ranks < k) & (probs.cumsum(-1) - probs < p) & (probs >= min_p * probs[:, :1])
        drawn = (probs * kept / noise.to(self.device).gather(1, order)).argmax(-1, keepdim=True)
        tokens = order.gather(1, drawn * (temperature > 0))[:, 0]

        self.counts[slots, tokens] += 1
        reported = []
        for own, token, row in zip(extras, tokens.tolist(), log_probs.cpu().numpy(), strict=True):
            own["output"].append(token)
            if own["matcher"]:
                own["matcher"].accept_token(token)
            reported.append(_reported(row, token, own["logprobs"], own["logprob_token_ids"]))
        return tokens, reported


class FromHistory:
    """Keeps only each request's tokens, and works all else out from them at each step, in NumPy.
    Temperature comes last, and log-probs are those of the draw. It has no grammars."""

    def __init__(self, vocab_size, slots, eos_token):
        self.eos_token, self.requests = eos_token, {}

    def admit(self, request, prompt_tokens, output_tokens, **keywords):
        self.requests[request] = prompt_tokens, output_tokens, {**DEFAULTS, **keywords}

    def release(self, request):
        del self.requests[request]

    def step(self, requests, logits):
        rows = zip(requests, logits.numpy(), strict=True)
        answers = [self._next(*self.requests[request], row) for request, row in rows]
        return np.array([token for token, _ in answers]), [reported for _, reported in answers]

    def _next(self, prompt, output, own, row):
        for token, bias in own["logit_bias"].items():
            row[token] += bias
        if own["repetition_penalty"] != 1:
            seen, penalty = list({*prompt, *output}), own["repetition_penalty"]
            row[seen] *= np.where(row[seen] > 0, 1 / penalty, penalty)
        for token, count in Counter(output).items():
            row[token] -= own["frequency_penalty"] * count + own["presence_penalty"]
        if own["allowed_token_ids"]:
            row[np.setdiff1d(np.arange(len(row)), own["allowed_token_ids"])] = -np.inf
        for *start, last in own["bad_words"]:
            if _ends_with(prompt + output, start):
                row[last] = -np.inf
        if len(output) < own["min_tokens"]:
            row[self.eos_token] = -np.inf

        row = row.astype(np.float64) - row.max()
        if own["top_k"]:
            row[row < np.sort(row)[-own["top_k"]]] = -np.inf
        if own["top_p"]:
            falling = np.sort(row)[::-1]
            mass = np.exp(falling).cumsum()
            row[row < falling[np.searchsorted(mass, own["top_p"] * mass[-1])]] = -np.inf
        if own["min_p"]:
            row[row < math.log(own["min_p"])] = -np.inf
        row /= own["temperature"] or 1
        mass = np.exp(row).cumsum()
        coins = random if own["seed"] is None else random.Random(f"{own['seed']}/{len(output)}")
        drawn = np.searchsorted(mass, coins.random() * mass[-1], side="right")
        output.append(int(drawn if own["temperature"] else row.argmax()))
        log_probs = row - math.log(mass[-1])
        return output[-1], _reported(
            log_probs, output[-1], own["logprobs"], own["logprob_token_ids"]
        )
