"""What stands in the way of a check, what must not leak, and what a finding ends with."""

import json
import shutil
import subprocess
import threading

import pytest

from maskcheck.targets.programs import free_port
from suites.server.faults import FAULTS
from suites.server.reference import Reference
from suites.server.serving import Response, error, serve

KEY = "sk-0123/456789abcdef"
QUICK = ("--examples", 1, "--no-corpus")


class Recorded:
    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def __call__(self, call):
        self.calls.append(call)
        return self.answer(call)


def another_model(call):
    if call.body is None:
        return Response([{"data": [{"id": "large"}]}])
    return Response([{"choices": [{"message": {"content": "I\x1b[2J am"}, "text": "am"}]}])


def everything_written(run, folder):
    files = [path.read_text() for path in folder.rglob("*") if path.is_file()]
    return "\n".join([run.out, run.err, *files])


@pytest.mark.parametrize(
    "answer",
    [another_model, lambda call: error(404), lambda call: Response(["text"]), lambda call: None],
)
def test_a_server_without_the_probe_gets_three_requests_at_most(cli, answer):
    with serve(recorded := Recorded(answer)) as address:
        run = cli("check", "server", address)
    assert run.status == 2
    assert "does not hold the probe" in run.err
    assert "\x1b" not in run.err
    assert 0 < len(recorded.calls) <= 3


def test_of_several_models_none_is_guessed(cli):
    recorded = Recorded(lambda call: Response([{"data": [{"id": "a"}, {"id": "b"}]}]))
    with serve(recorded) as address:
        assert "name it with --model" in cli("check", "server", address).err
        assert len(recorded.calls) == 1
        cli("check", "server", address, "--model", "b")
    assert recorded.calls[-1].body["model"] == "b"


@pytest.mark.parametrize(
    ("status", "words"),
    [(401, "401 Unauthorized: put its key"), (429, "429 Too Many Requests"), (503, "HTTP 503")],
)
def test_a_status_that_is_not_about_the_request_is_named(cli, status, words):
    with serve(lambda call: error(status)) as address:
        run = cli("check", "server", address)
    assert (run.status, words in run.err) == (2, True)


def test_a_rate_limit_in_the_middle_of_a_check_is_no_finding(cli):
    recorded = Recorded(lambda call: error(429) if recorded.calls[80:] else Reference()(call))
    with serve(recorded) as address:
        run = cli("check", "server", address)
    assert (run.status, "429" in run.err, len(recorded.calls)) == (2, True, 81)


def test_a_dead_port_is_named(cli):
    run = cli("check", "server", f"127.0.0.1:{free_port()}")
    assert (run.status, "cannot connect to http://127.0.0.1:" in run.err) == (2, True)


def test_a_time_out_is_named(cli):
    over = threading.Event()
    with serve(lambda call: over.wait() and None) as address:
        run = cli("check", "server", address, "--timeout", 0.2)
        over.set()
    assert (run.status, "timed out" in run.err) == (2, True)


def test_neither_a_redirect_nor_a_proxy_is_followed(cli, monkeypatch):
    with serve(elsewhere := Recorded(Reference())) as other:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with serve(lambda call: error(307, Location=other + call.path)) as address:
            run = cli("check", "server", address)
    assert (run.status, "a redirect" in run.err, elsewhere.calls) == (2, True, [])


def test_no_key_is_sent_unless_its_variable_is_named(cli, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve(recorded := Recorded(another_model)) as address:
        cli("check", "server", address)
    assert not any("Authorization" in call.headers for call in recorded.calls)


def test_a_key_is_sent_and_never_written_even_if_the_server_repeats_it(cli, monkeypatch, tmp_path):
    def answer(call):
        if call.headers.get("Authorization") != f"Bearer {KEY}":
            return error(401)
        if "seed" in (call.body or {}):
            return error(500, f"<script>x</script> $(touch made) for {KEY}")
        return Reference()(call)

    monkeypatch.setenv("MY_KEY", KEY)
    with serve(answer) as address:
        words = ("--api-key-env", "MY_KEY", "--property", "seed", "--report", "out")
        run = cli("check", "server", address, *words, "--examples", 20, "--no-corpus")
        *_, replay, curl = run.out.splitlines()
        assert cli(*replay.split()[1:]).status == 1
    assert run.status == 1
    assert '"Authorization: Bearer $MY_KEY"' in curl
    assert KEY not in everything_written(run, tmp_path)
    assert "<script>x" not in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    "words",
    [
        (f"http://user:{KEY}@127.0.0.1:{{port}}",),
        (f"http://127.0.0.1:{{port}}/v1?key={KEY}",),
        ("http://127.0.0.1:{port}", "--api-key-env", KEY),
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(cli, tmp_path, words):
    words = [word.format(port=free_port()) for word in words]
    run = cli("check", "server", *words, "--report", "out")
    assert run.status == 2
    assert "connect" not in run.err
    assert KEY not in everything_written(run, tmp_path)


@pytest.mark.parametrize(("base", "given"), [("/v1", "/v1/"), ("/v1", "/v1/completions"), ("", "")])
def test_the_address_is_taken_as_users_type_it(cli, base, given):
    def answer(call):  # It stops the check once the probe is found.
        is_greeting = call.body is None or call.body["max_tokens"] == 4
        return Reference(base=base)(call) if is_greeting else error(429)

    with serve(answer) as address:
        assert f"{address}{base}/chat/completions" in cli("check", "server", address + given).err


def test_a_function_contract_takes_no_url(cli):
    assert "takes no URL" in cli("check", "keep-mask", f"http://127.0.0.1:{free_port()}").err


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_a_finding_ends_in_a_curl_line_that_shows_it(cli, tmp_path):
    faulty = FAULTS["logit-bias-ignored"].in_front_of(Reference())
    name = "probe'; touch made; '$(touch made)"

    def answer(call):
        return faulty(call) if call.body else Response([{"data": [{"id": name}]}])

    with serve(answer) as address:
        run = cli("check", "server", address, "--property", "logit-bias", *QUICK)
        *_, expected, came, _, curl = run.out.splitlines()
        env = {"PATH": "/usr/bin:/bin:/usr/local/bin"}
        shown = subprocess.run(curl, shell=True, capture_output=True, env=env, check=True)
    text = json.loads(shown.stdout)["choices"][0]["message"]["content"]
    assert came == f"  came: {json.dumps(text)}"
    assert expected.startswith("  expected: ")
    assert not (tmp_path / "made").exists()


def test_the_pytest_decorator_takes_a_function_that_starts_a_server(pytester):
    pytester.makepyfile("""
        import maskcheck
        from suites.server.planted import n_ignored

        @maskcheck.parametrize("server", n_ignored, properties=["n", "greedy"], examples=20)
        def test_server(check):
            check()
    """)
    pytester.runpytest_inprocess("-p", "maskcheck.plugin").assert_outcomes(passed=2, failed=1)
