"""RL-Kernel."""

from maskcheck.engines.rl_kernel import masks
from maskcheck.kit import Engine

ENGINE = Engine(package="RL-Kernel", module="rl_engine", adapters=(*masks.ADAPTERS,))
