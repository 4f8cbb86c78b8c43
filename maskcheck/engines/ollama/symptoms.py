"""How ollama's known findings show."""

from maskcheck.engines._server_symptoms import (
    Sight,
    breaks_a_keyword_that_gbnf_lacks,
    has_a_dot_in_its_pattern,
    is_ignored,
    on_request,
)


def _no_log_probs_in_plain_completions(sight: Sight) -> bool:
    return is_ignored(sight) and sight.request.endpoint == "completions"


def _later_stop_string(sight: Sight) -> bool:
    return sight.fault.kind == "returned" and len(sight.request.stop) > 1


def _stop_string_in_the_last_token(sight: Sight) -> bool:
    return sight.fault.kind == "returned" and "length" in sight.finish_reasons


SYMPTOMS = {
    "ollama-ignored": on_request(is_ignored),
    "ollama-no-log-probs": on_request(_no_log_probs_in_plain_completions),
    "ollama-repeat-limit": on_request(lambda sight: None in sight.finish_reasons),
    "ollama-later-stop-string": on_request(_later_stop_string),
    "ollama-stop-in-last-token": on_request(_stop_string_in_the_last_token),
    "ollama-schema-keywords": on_request(breaks_a_keyword_that_gbnf_lacks),
    "ollama-dot-in-pattern": on_request(has_a_dot_in_its_pattern),
}
