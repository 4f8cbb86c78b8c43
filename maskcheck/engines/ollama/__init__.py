"""ollama."""

from pathlib import Path

from maskcheck.engines.ollama.symptoms import SYMPTOMS
from maskcheck.kit import Adapter, Engine, Launch

# More threads only wait for each other. ollama learns the tag of a tool call from the template.
_MODELFILE = '''\
FROM ./probe.gguf
PARAMETER num_thread 1
TEMPLATE """{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}{{ .Content }}\
{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}{{ end }}"""
'''


def _launch(**env: str) -> Launch:
    return Launch(
        command=("ollama", "serve"),
        then=("ollama", "create", "probe", "-f", "{probe}/Modelfile"),
        files={"Modelfile": _MODELFILE},
        env={
            # It keeps a key and its models there, and must not touch the user's own.
            "HOME": "{probe}/ollama",
            "OLLAMA_MODELS": "{probe}/ollama/models",
            "OLLAMA_HOST": "127.0.0.1:{port}",
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NUM_PARALLEL": "4",
            **env,
        },
    )


ENGINE = Engine(
    package="ollama",
    # With no address of its own, it would ask whichever server is on the usual port.
    version_command=("env", "OLLAMA_HOST=127.0.0.1:0", "ollama", "--version"),
    adapters=(
        Adapter("ollama", "server", launch=_launch()),
        Adapter(
            "ollama-new-engine",
            "server",
            launch=_launch(OLLAMA_NEW_ENGINE="1"),
            nightly_only="a further launch mode",
        ),
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms=SYMPTOMS,
)
