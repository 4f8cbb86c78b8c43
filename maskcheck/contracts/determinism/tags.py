"""What a config reached. Reports count these tags."""

from collections.abc import Iterator

from maskcheck.contracts.determinism.call import Outcome
from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.contracts.determinism.judge import startup_of
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import OVERRIDE, SECTION, section, sets_combo_key


def tags(case: ConfigCase, outcome: Outcome) -> Iterator[str]:
    options = section(case.config)
    unmerged = startup_of(case, case.config, merged=False)
    merged = startup_of(case, case.config, merged=True)
    reached = {
        "no-section": SECTION not in case.config,
        "null-section": case.config.get(SECTION, {}) is None,
        "empty-section": case.config.get(SECTION) == {},
        "user-combo-key": sets_combo_key(options),
        "override": OVERRIDE in options,
        "determinism-off": not case.full_determinism,
        "not-compiled": merged.not_compiled is not None,
        "needs-the-merge": merged.starts and not unmerged.starts,
        "user-conflict": not merged.starts,
        "vllm-from-0.32": case.vllm >= startup.FIXED_IN,
    }
    return (tag for tag, hit in reached.items() if hit)
