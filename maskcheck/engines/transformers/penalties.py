"""transformers' sequence bias and repetition penalty, chained as `generate` chains them."""

from typing import Any

from maskcheck.kit import Adapter, Target


def _load() -> Target:
    import torch
    from transformers.generation import logits_process as processors

    def penalise(
        logits: Any,
        *,
        prompt_tokens: list[list[int]],
        output_tokens: list[list[int]],
        repetition_penalty: float,
        logit_bias: list[dict[int, float]],
    ) -> Any:
        # `generate` converts to float32 first, and leaves out a processor that is off.
        scores = logits.to(torch.float32, copy=True)
        histories = [a + b for a, b in zip(prompt_tokens, output_tokens, strict=True)]

        # One bias serves a whole batch, so each row is given its own processor.
        for row, bias in enumerate(logit_bias):
            if bias:
                sequences = {(token,): amount for token, amount in bias.items()}
                ids = torch.tensor([histories[row]], dtype=torch.int64, device=scores.device)
                add_bias = processors.SequenceBiasLogitsProcessor(sequences)
                scores[row] = add_bias(ids, scores[row : row + 1])[0]

        rows = [row for row, history in enumerate(histories) if history]
        if rows and repetition_penalty != 1:
            # The ids must form a rectangle. Padding with a row's own token adds nothing new.
            longest = max(map(len, histories))
            padded = [one[:1] * (longest - len(one)) + one for one in histories if one]
            repeat = processors.RepetitionPenaltyLogitsProcessor(repetition_penalty)
            scores[rows] = repeat(torch.tensor(padded, device=scores.device), scores[rows])
        return scores

    return penalise


ADAPTERS = (
    Adapter(
        "transformers",
        "penalties",
        _load,
        # It has no frequency or presence penalty, so its order is never used.
        conventions={"prompt": "counted", "order": "repetition-first", "bias": "first"},
        domain={"params": "scalar"},
    ),
)
