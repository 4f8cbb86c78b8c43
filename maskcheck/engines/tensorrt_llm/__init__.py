"""TensorRT-LLM."""

from maskcheck.engines.tensorrt_llm import guided
from maskcheck.kit import Engine

ENGINE = Engine(package="tensorrt-llm", module="tensorrt_llm", adapters=(*guided.ADAPTERS,))
