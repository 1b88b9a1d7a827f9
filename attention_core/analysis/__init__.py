"""Questions asked of a model. Each answer is an array, a frozen dataclass or a tidy DataFrame."""

from attention_core.analysis.attribution import contact_map, norm_weighted, rollout
from attention_core.analysis.compare import changed_heads, compare_heads, linking_heads, word_in_context
from attention_core.analysis.direct import direct_effects, head_writes
from attention_core.analysis.effects import head_effects
from attention_core.analysis.evaluation import evaluate
from attention_core.analysis.examples import head_examples
from attention_core.analysis.faithful import faithfulness
from attention_core.analysis.lens import logit_lens
from attention_core.analysis.link_check import check_link
from attention_core.analysis.maps import head_map
from attention_core.analysis.masking import masking_trial
from attention_core.analysis.paths import edge_effects, path_effects
from attention_core.analysis.predictions import continuation, perplexity
from attention_core.analysis.pruning import pruning_curve
from attention_core.analysis.roles import head_roles
from attention_core.analysis.set_predictions import predict
from attention_core.analysis.similarity import moved_heads, similar_heads, similarity_map
from attention_core.analysis.syntax import syntax_heads
from attention_core.analysis.word_effects import token_effects
from attention_core.io.corpus import read_corpus, sample_corpus
from attention_core.io.labelled import read_labelled, sample_labelled
from attention_core.io.prompt_templates import prompts_from_template, sample_prompts
from attention_core.io.prompts import read_prompts
from attention_core.models.hooks.interventions import Ablate, Block, Patch, Swap

__all__ = [
    "Ablate",
    "Block",
    "Patch",
    "Swap",
    "changed_heads",
    "check_link",
    "compare_heads",
    "contact_map",
    "continuation",
    "direct_effects",
    "edge_effects",
    "evaluate",
    "faithfulness",
    "head_effects",
    "head_examples",
    "head_map",
    "head_roles",
    "head_writes",
    "linking_heads",
    "logit_lens",
    "masking_trial",
    "moved_heads",
    "norm_weighted",
    "path_effects",
    "perplexity",
    "predict",
    "prompts_from_template",
    "pruning_curve",
    "read_corpus",
    "read_labelled",
    "read_prompts",
    "rollout",
    "sample_corpus",
    "sample_labelled",
    "sample_prompts",
    "similar_heads",
    "similarity_map",
    "syntax_heads",
    "token_effects",
    "word_in_context",
]
