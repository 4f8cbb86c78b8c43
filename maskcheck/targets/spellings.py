"""Says which keyword of a contract a parameter's name may stand for."""

import difflib
import re
from collections.abc import Sequence

# Other names in common use, in the singular. A * stands for any words that may come first.
_OTHER_NAMES = {
    "temperature": "t inv_t *temp *tau",
    "top_k": "k k_top top_n n_top",
    "top_p": "p *nucleus nucleus_p cum_p cum_prob cumulative_prob",
    "min_p": "min_prob p_min",
    "keep_mask": "mask keep kept allowed support *sampling_mask *vocab_mask *logit_mask "
    "*allowed_mask *support_mask *kept_mask *top_k_mask *top_p_mask token_mask *candidate_mask "
    "allowed_token allowed_token_id allowed_id keep_id kept_id",
    "real_vocab_size": "*vocab *vocab_size *vocabulary_size vocab_len",
    "vocab_size": "*vocab *vocabulary_size vocab_len",
    "tp_group": "pg group *process_group *parallel_group",
    "active_rows": "active active_mask row_mask",
    "chunk_size": "chunk *row_chunk row_per_chunk",
    "indices": "index idx row *row_index *row_idx row_id",
    "seeds": "random_state",
    "positions": "pos offset step",
    "generator": "g gen rng key *rng_key prng_key random_key",
    "num_drafts": "n_draft n_draft_token *draft_len *draft_length *draft_count *num_spec_token",
    "uniforms": "u rand *coin",
    "greedy": "do_sample",
    "prompt_tokens": "prompt prompt_id input_id",
    "output_tokens": "output_id generated generated_id generated_token history gen_id "
    "prev_token previous_token past_token",
    "repetition_penalty": "*rep_penalty *repeat_penalty rep_pen",
    "frequency_penalty": "*freq_penalty alpha_frequency freq_pen",
    "presence_penalty": "*pres_penalty alpha_presence pres_pen",
    "logit_bias": "bias *token_bias",
    "full_determinism": "*determinism *deterministic",
}
_EMPTY_ENDINGS = {"value", "val", "tensor", "list", "arr", "array", "scale", "factor", "threshold"}
_IRREGULAR_PLURALS = {"indices": "index", "biases": "bias"}
_AMBIGUOUS = "mask"
"""In a trainer, it more often says which positions count than which tokens are kept."""
_SWITCHES = ("greedy", "full_determinism")
_OPPOSITES = re.compile(r"inv(erse)?_.*|do_sample")
"""These look like a keyword, and cannot be given its value."""
_LOGITS = r"(.*_)?(logits|scores|log_?probs)|probs"
_POSITIONAL_NAMES = {
    "logits": _LOGITS,
    "local_logits": _LOGITS,
    "tokens": r"(?!.*logit)(.*_)?(tokens?|labels?|targets?|ids|index|indices)|sequences",
    "bitmask": r".*mask",
    "draft_tokens": r"draft_(token_)?ids",
}


def named_for(positional: str, parameters: Sequence[str]) -> str | None:
    """The parameter whose name says that it takes this positional argument of a contract."""
    if positional in parameters:
        return positional
    pattern = _POSITIONAL_NAMES.get(positional, positional)
    return next((name for name in parameters if re.fullmatch(pattern, name)), None)


def surely_meant(
    parameter: str, default: object, keywords: Sequence[str], function: str
) -> str | None:
    """A guess that is good enough for a wrapper, which its user reads first."""
    if parameter in keywords:
        return parameter
    if parameter == _AMBIGUOUS:
        return None
    meant = [keyword for keyword in keywords if perhaps_meant(parameter, default, [keyword])]
    if len(meant) > 1:  # The `p` of `apply_min_p` is min_p.
        meant = [keyword for keyword in meant if _holds(_words(function), keyword)] or meant
    if parameter == "p" and "top_p" in meant:  # By custom.
        return "top_p"
    is_a_switch = re.match(r"(need|use|has|is|any|no|all)_", parameter)
    return (
        meant[0] if len(meant) == 1 and not (_OPPOSITES.match(parameter) or is_a_switch) else None
    )


def plainly_meant(parameter: str, keywords: Sequence[str]) -> str | None:
    """Takes `p`, `topp` and `top_ps` for top_p, and `temp` for temperature."""
    if parameter == _AMBIGUOUS:
        return None
    if "generator" in keywords and re.fullmatch(r"(p?rng_)?key|rng", parameter):
        return "generator"  # JAX and MLX have no sampler without one.
    for keyword in keywords:
        shortened = len(parameter) >= 4 and keyword.startswith(parameter)
        if shortened or keyword == parameter or keyword.endswith(f"_{parameter}"):
            return keyword
    close = difflib.get_close_matches(parameter.lower(), keywords, n=1, cutoff=0.85)
    return close[0] if close else None


def perhaps_meant(parameter: str, default: object, keywords: Sequence[str]) -> str | None:
    """A wider guess, which is good enough to ask the user about, but not to act on."""
    if isinstance(default, bool):  # `return_keep_mask=False` is a switch, and no mask.
        keywords = [keyword for keyword in keywords if keyword in _SWITCHES]
    words = _words(parameter)
    while len(words) > 1 and words[-1] in _EMPTY_ENDINGS:
        words.pop()
    for keyword in keywords:
        other_names = _OTHER_NAMES.get(keyword, "").split()
        if _holds(words, keyword) or any(_is(words, name) for name in other_names):
            return keyword
    return plainly_meant(parameter, keywords)


def _words(name: str) -> list[str]:
    """In lower case and the singular: `topKs` and `top_k` both give top and k."""
    words = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]", name)
    return [_singular(word.lower()) for word in words]


def _singular(word: str) -> str:
    word = _IRREGULAR_PLURALS.get(word, word)
    return re.sub("ies$", "y", word).removesuffix("s") or word


def _holds(words: list[str], keyword: str) -> bool:
    """Whether some run of the words spells the keyword. `stop_prob` does not hold top_p."""
    wanted = "".join(_words(keyword))
    if wanted == "index":  # `ignore_index` and `token_indices` are other things.
        return False
    runs = (words[start:end] for end in range(len(words) + 1) for start in range(end))
    return any("".join(run) == wanted for run in runs)


def _is(words: list[str], name: str) -> bool:
    wanted = _words(name)
    return (words[-len(wanted) :] if name.startswith("*") else words) == wanted
