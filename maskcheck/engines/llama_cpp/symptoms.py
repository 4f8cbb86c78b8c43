"""How llama-server's known findings show."""

from maskcheck.engines._server_symptoms import (
    Sight,
    breaks_a_keyword_that_gbnf_lacks,
    has_a_dot_in_its_pattern,
    is_ignored,
    on_request,
)


def _json_object(sight: Sight) -> bool:
    return sight.request.format == "json-object" and sight.fault.kind == "not-json"


def _no_log_probs_at_0(sight: Sight) -> bool:
    request = sight.request
    return is_ignored(sight) and request.endpoint == "completions" and request.logprobs == 0


def _stop_as_a_string(sight: Sight) -> bool:
    """A case's only stop string is sent without a list."""
    request = sight.request
    is_lone = request.endpoint == "completions" and len(request.stop) == 1
    return is_lone and sight.fault.kind == "returned"


def _text_held_at_the_limit(sight: Sight) -> bool:
    is_about_text = sight.fault.kind in ("stop", "text") or (
        sight.fault.kind == "differs" and bool(sight.request.stop)
    )
    return is_about_text and sight.finish_reasons == {"length"}


def _filter_under_a_grammar(sight: Sight) -> bool:
    return not sight.request.given.keys().isdisjoint({"top_k", "top_p", "min_p"})


def _log_probs_of_drafts(sight: Sight) -> bool:
    # A fault in a stream, or in company, has the property that it breaks as its kind.
    return not {sight.fault.property, sight.fault.kind}.isdisjoint({"log-probs", "top-log-probs"})


SYMPTOMS = {
    "llama-server-schema-keywords": on_request(breaks_a_keyword_that_gbnf_lacks),
    "llama-server-dot-in-pattern": on_request(has_a_dot_in_its_pattern),
    "llama-server-json-object": on_request(_json_object),
    "llama-server-logprobs-0": on_request(_no_log_probs_at_0),
    "llama-server-stop-as-string": on_request(_stop_as_a_string),
    "llama-server-held-text": on_request(_text_held_at_the_limit),
    "llama-server-usage-of-one-choice": on_request(lambda sight: sight.fault.kind == "choices"),
    "llama-server-filter-before-grammar": on_request(_filter_under_a_grammar),
    "llama-server-log-probs-of-drafts": on_request(_log_probs_of_drafts),
}
