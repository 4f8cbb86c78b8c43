"""A keyword under another name is never passed over, and a pass says what it left out."""

import functools
import shlex

import pytest

import maskcheck
from maskcheck import registry
from maskcheck.errors import CannotCheck, Violation
from maskcheck.fast import sampling_keep_mask, token_log_probs
from maskcheck.report import content, diffs, junit, markdown, page, text
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from maskcheck.targets.naming import Naming
from maskcheck.targets.signatures import match


def right(logits, tokens, temp=1.0, eps=0.0):
    return token_log_probs(logits, tokens, temperature=temp, backend="torch")


def multiplies(logits, tokens, T=1.0):
    return token_log_probs(logits, tokens, temperature=1 / T, backend="torch")


def ignores_the_mask(logits, tokens, log_prob_keep_mask=None):
    return token_log_probs(logits, tokens, backend="torch")


def check(target, contract="log-probs", **options):
    return run_check(contract, target, Options(examples=5, shipped=False, **options))


def diff(first, second, **options):
    return run_diff("log-probs", first, second, Options(examples=8, **options), lambda *_: None)


def lookalikes(contract, parameter):
    """Of a target that has this parameter, and one more keyword if the contract needs one."""
    contract = registry.contract(contract)
    needed = {"penalties": ["logit_bias=0"]}.get(contract.name, [])
    target = eval(f"lambda {', '.join([*contract.signature.positional, parameter, *needed])}: 0")
    return dict(match(contract, target, "f", Naming()).lookalikes)


@pytest.mark.parametrize(
    ("contract", "keyword", "names"),
    [
        ("log-probs", "temperature", "temp T t tau temps inv_temp rolloutTemperature temp_scale"),
        ("entropy", "keep_mask", "log_prob_keep_mask mask keepMask keep_masks sampling_mask"),
        ("log-probs", "keep_mask", "allowed_tokens allowed_token_ids keep_ids candidate_mask"),
        ("sample", "top_k", "k_top top_n n_top"),
        ("penalties", "frequency_penalty", "freq_pen"),
        ("penalties", "output_tokens", "prev_tokens previous_tokens past_tokens gen_ids"),
        ("sample", "top_k", "k K topk topK top_ks sampling_top_k k_values"),
        ("sample", "top_p", "p topp top_ps nucleus_p TOP_P"),
        ("sample", "seeds", "seed sampling_seeds"),
        ("sample", "generator", "rng"),
        ("sharded-log-probs", "real_vocab_size", "vocab vocab_size org_vocab_size"),
        ("sharded-entropy", "tp_group", "group process_group pg"),
        ("speculative", "num_drafts", "n_drafts num_draft_tokens draft_lens"),
        ("speculative", "uniforms", "uniform_samples coins"),
        ("penalties", "repetition_penalty", "rep_penalty repetition_penalties repetition"),
        ("bitmask-apply", "indices", "rows row_indices"),
        ("bitmask-apply", "vocab_size", "vocab n_vocab vocabSize"),
    ],
)
def test_these_look_like_a_keyword(contract, keyword, names):
    for name in names.split():
        assert lookalikes(contract, f"{name}=None") == {name: keyword}


@pytest.mark.parametrize("contract", ["log-probs", "sharded-entropy", "sample", "speculative"])
def test_these_do_not(contract):
    names = "dim eps chunk_size inplace filter_value min_tokens_to_keep ignore_index BLOCK_K dtype"
    names += " dropout_p stop_prob attention_mask loss_mask temp_dir keepdim out backend group_size"
    for parameter in [*(f"{name}=None" for name in names.split()), "return_keep_mask=False"]:
        assert lookalikes(contract, parameter) == {}


@pytest.mark.parametrize(
    ("target", "keyword", "name"),
    [(multiplies, "temperature", "T"), (ignores_the_mask, "keep_mask", "log_prob_keep_mask")],
)
def test_a_wrong_target_is_refused_and_then_fails(target, keyword, name):
    with pytest.raises(CannotCheck, match=f"(?s)--keyword {keyword}={name} .*--unrelated {name} "):
        maskcheck.check("log-probs", target)
    assert check(target, keywords={keyword: name}, stop_at_first=True).status == "fail"


def test_biases_look_like_the_logit_bias():
    def target(logits, output_tokens, presence_penalty, biases=None):
        return logits

    found = match(registry.contract("penalties"), target, "f", Naming())
    assert found.lookalikes == {"biases": "logit_bias"}


def test_a_required_mask_is_not_taken_for_the_keep_mask_unasked():
    def with_a_loss_mask(logits, labels, mask):
        return right(logits, labels) * mask

    with pytest.raises(CannotCheck, match=r"(?s)fill in mask.*mask=\.\.\."):
        check(with_a_loss_mask)


def test_kwargs_do_not_hide_a_lookalike():
    with pytest.raises(CannotCheck, match="temp looks like temperature"):
        check(lambda logits, tokens, temp=1.0, **others: None)


def test_a_pass_says_what_it_left_out_in_every_format():
    result = check(right, keywords={"temperature": "temp"})
    assert result.status == "pass"
    assert (
        "  not tested: keep_mask, top_k, top_p (not taken); eps (left at the default)"
        in text.full(result)
    )
    assert len(text.full(result).splitlines()) <= 6
    for render in (markdown.render, junit.render, page.render):
        assert "eps (left at the default)" in render(content.Report((result,)))


def test_a_parameter_that_is_unrelated_or_bound_is_left_alone():
    unrelated = check(right, unrelated=["temp"])
    assert unrelated.untested == (
        "temperature, keep_mask, top_k, top_p (not taken)",
        "temp, eps (left at the default)",
    )
    assert check(functools.partial(right, temp=1.0)).untested[1] == "eps (left at the default)"


def test_a_keywords_own_name_may_be_unrelated():
    def target(logits, top_k, temperature="warm"):
        assert temperature == "warm"
        return sampling_keep_mask(logits, top_k=top_k, backend="torch")

    assert check(target, "keep-mask", unrelated=["temperature"]).status == "pass"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keywords": {"temp": "temperature"}}, "comes first: --keyword temperature=temp"),
        ({"keywords": {"min_p": "temp"}}, "unknown keyword 'min_p'; choose from: temperature, "),
        ({"keywords": {"temperature": "temp", "keep_mask": "temp"}}, "cannot be both"),
        ({"keywords": {"temperature": "temp"}, "unrelated": "temp"}, "cannot be both"),
        ({"keywords": {"temperature": "temp,eps"}}, "only one can be temperature"),
        ({"keywords": {"keep_mask": "tokens"}, "unrelated": "temp"}, "choose from: temp, eps"),
        ({"unrelated": ["temp", "esp"]}, "--unrelated esp: 'esp'; choose from: temp, eps"),
        ({"keywords": ["temperature=temp"]}, "keywords should be like"),
        ({"unrelated": ["a b"]}, "not the name of a parameter"),
    ],
)
def test_a_wrong_use_of_the_options_is_refused(options, message):
    with pytest.raises(CannotCheck, match=message):
        maskcheck.check("log-probs", right, **options)


def test_the_call_to_paste_has_the_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Violation, match=r"maskcheck.check\(.*keywords={'temperature': 'T'}"):
        maskcheck.check(
            "log-probs", functools.partial(multiplies), keywords={"temperature": "T"}, examples=5
        )


def test_a_diff_gives_each_target_its_own_name(tmp_path):
    with pytest.raises(CannotCheck, match="--keyword temperature=T "):
        diff(right, multiplies, keywords={"temperature": "temp"})
    found = diff(right, multiplies, keywords={"temperature": "temp,T"}, report=tmp_path)
    assert {one.about.rpartition(":")[2] for one in found.differences} == {"multiplies"}
    assert found.differences[0].finding.replay.endswith("multiplies --keyword temperature=T")


def test_no_difference_says_what_was_left_out():
    other = functools.partial(token_log_probs, backend="torch")
    said = diffs.diff_text(diff(right, other, keywords={"temperature": "temp"}))
    assert ":right, keep_mask, top_k, top_p (not taken); eps (left at the default)\n" in said
    assert "No difference found in what was compared" in said


@pytest.mark.slow
@pytest.mark.ci
def test_the_printed_replay_shows_the_finding_again(cli):
    words = ("check", "log-probs", f"{__name__}:multiplies", "--examples", 5)
    assert cli(*words).status == 2
    failed = cli(*words, "--keyword", "temperature=T")
    assert failed.status == 1
    replay = next(line for line in failed.out.splitlines() if "maskcheck replay" in line)
    assert cli(*shlex.split(replay)[1:]).status == 1
    assert cli(*shlex.split(replay)[1:-2]).status == 2
