"""llama.cpp's server."""

from pathlib import Path

from maskcheck.engines.llama_cpp.symptoms import SYMPTOMS
from maskcheck.kit import Adapter, Engine, Launch

# More threads only wait for each other on a model this small.
_COMMAND = (
    *("llama-server", "--model", "{probe}/probe.gguf", "--alias", "probe"),
    *("--host", "127.0.0.1", "--port", "{port}", "--threads", "1", "--offline", "--no-webui"),
)
_DRAFT = ("--model-draft", "{probe}/draft/probe.gguf", "--spec-type", "draft-simple")
_NGRAMS = ("--spec-type", "ngram-simple", "--spec-ngram-simple-size-n", "3")

ENGINE = Engine(
    package="llama.cpp",
    version_command=("llama-server", "--version"),
    adapters=(
        Adapter("llama-server", "server", launch=Launch(command=_COMMAND), default=True),
        Adapter(
            "llama-server-draft",
            "server",
            launch=Launch(command=(*_COMMAND, *_DRAFT, "--spec-draft-n-max", "4"), draft=True),
            nightly_only="a further launch mode",
        ),
        Adapter(
            "llama-server-ngram",
            "server",
            launch=Launch(command=(*_COMMAND, *_NGRAMS, "--spec-ngram-simple-size-m", "4")),
            nightly_only="a further launch mode",
        ),
        Adapter(
            "llama-server-wide",
            "server",
            launch=Launch(command=_COMMAND, vocabulary=151_936),
            effort=0.4,
            nightly_only="a real-size vocabulary takes minutes",
        ),
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms=SYMPTOMS,
)
