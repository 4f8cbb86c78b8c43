"""Hypothesis strategies for every contract, and the types of their cases.

The strategies are for your own tests. The types are also what an engine's symptoms are given.
"""

from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase
from maskcheck.contracts.bitmasks.strategy import bitmask_apply_cases, bitmask_valid_cases
from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.contracts.determinism.strategy import config_cases
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.case.speculative import Listed, SpeculativeCase
from maskcheck.contracts.draws.strategy.sample import sample_cases
from maskcheck.contracts.draws.strategy.speculative import speculative_cases
from maskcheck.contracts.grammars.case.guided import Schedule
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.strategy.guided import guided_decoder_cases
from maskcheck.contracts.grammars.strategy.matcher import grammar_matcher_cases
from maskcheck.contracts.heads.case import HeadCase
from maskcheck.contracts.heads.judge.expected import ExpectedOfHead
from maskcheck.contracts.heads.strategy import (
    linear_log_probs_cases,
    sharded_linear_log_probs_cases,
)
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.contracts.log_probs.strategy import (
    entropy_cases,
    log_probs_cases,
    sharded_entropy_cases,
    sharded_log_probs_cases,
)
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase
from maskcheck.contracts.masks.strategy import keep_mask_cases, sharded_keep_mask_cases
from maskcheck.contracts.penalties.case import PenaltiesCase
from maskcheck.contracts.penalties.strategy import penalties_cases
from maskcheck.contracts.samplers.call.outcome import Released, Served, Stepped
from maskcheck.contracts.samplers.case import BatchSamplerCase
from maskcheck.contracts.samplers.strategy import batch_sampler_cases
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.strategy.cases import json_schema_cases
from maskcheck.contracts.servers.case import ServerCase
from maskcheck.contracts.servers.strategy import server_cases
from maskcheck.contracts.tags.case import TagCase
from maskcheck.contracts.tags.strategy.cases import structural_tag_cases

__all__ = [
    "BatchSamplerCase",
    "BitmaskApplyCase",
    "BitmaskValidCase",
    "ConfigCase",
    "Expected",
    "ExpectedOfHead",
    "HeadCase",
    "KeepMaskCase",
    "Listed",
    "MatcherCase",
    "PenaltiesCase",
    "Released",
    "SampleCase",
    "Schedule",
    "SchemaCase",
    "Served",
    "ServerCase",
    "ShardedCase",
    "SoftmaxCase",
    "SpeculativeCase",
    "Stepped",
    "TagCase",
    "batch_sampler_cases",
    "bitmask_apply_cases",
    "bitmask_valid_cases",
    "config_cases",
    "entropy_cases",
    "grammar_matcher_cases",
    "guided_decoder_cases",
    "json_schema_cases",
    "keep_mask_cases",
    "linear_log_probs_cases",
    "log_probs_cases",
    "penalties_cases",
    "sample_cases",
    "server_cases",
    "sharded_entropy_cases",
    "sharded_keep_mask_cases",
    "sharded_linear_log_probs_cases",
    "sharded_log_probs_cases",
    "speculative_cases",
    "structural_tag_cases",
]
