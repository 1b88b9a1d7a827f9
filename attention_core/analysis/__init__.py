"""Questions asked of a model. Each answer is an array, a frozen dataclass or a tidy DataFrame."""

from attention_core.analysis.attribution import contact_map, norm_weighted, rollout
from attention_core.analysis.compare import changed_heads, compare_heads, linking_heads, word_in_context
from attention_core.analysis.direct import direct_effects, head_writes
from attention_core.analysis.effects import head_effects
from attention_core.analysis.lens import logit_lens
from attention_core.analysis.link_check import check_link
from attention_core.analysis.maps import head_map
from attention_core.analysis.predictions import continuation, perplexity, predict
from attention_core.analysis.roles import head_roles
from attention_core.analysis.similarity import moved_heads, similar_heads, similarity_map
from attention_core.analysis.syntax import syntax_heads
from attention_core.io.corpus import read_corpus, sample_corpus
from attention_core.models.hooks.interventions import Ablate, Block, Swap

__all__ = [
    "Ablate",
    "Block",
    "Swap",
    "changed_heads",
    "check_link",
    "compare_heads",
    "contact_map",
    "continuation",
    "direct_effects",
    "head_effects",
    "head_map",
    "head_roles",
    "head_writes",
    "linking_heads",
    "logit_lens",
    "moved_heads",
    "norm_weighted",
    "perplexity",
    "predict",
    "read_corpus",
    "rollout",
    "sample_corpus",
    "similar_heads",
    "similarity_map",
    "syntax_heads",
    "word_in_context",
]
