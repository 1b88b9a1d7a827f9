"""Questions asked of a model. Each answer is an array, a frozen dataclass or a tidy DataFrame."""

from attention_core.analysis.atlas.examples import head_examples
from attention_core.analysis.atlas.plane import query_key_plane
from attention_core.analysis.atlas.roles import head_roles
from attention_core.analysis.atlas.syntax import syntax_heads
from attention_core.analysis.comparing.heads import changed_heads, compare_heads, linking_heads, word_in_context
from attention_core.analysis.comparing.link_check import check_link
from attention_core.analysis.comparing.similarity import fingerprints, moved_heads, similar_heads, similarity_map
from attention_core.analysis.from_weights.composition import composition
from attention_core.analysis.from_weights.copying import copying
from attention_core.analysis.from_weights.words import copied_words, preferred_keys, preferred_offsets, promoted_words
from attention_core.analysis.labelled.evaluation import evaluate
from attention_core.analysis.labelled.pruning import pruning_curve
from attention_core.analysis.long.budgets import budget_curve, cache_history
from attention_core.analysis.long.haystack import Needle
from attention_core.analysis.long.passages import passage_effects, passage_use
from attention_core.analysis.long.retrieval import best_heads, needle_recall, retrieval_heads, retrieval_test
from attention_core.analysis.patching.faithfulness import faithfulness, missing_heads
from attention_core.analysis.patching.head_effects import head_effects
from attention_core.analysis.patching.paths import edge_effects, path_effects
from attention_core.analysis.pictures.blocking import changed_answer, picture_block, picture_depth, region_effects
from attention_core.analysis.pictures.finding import finding_heads
from attention_core.analysis.pictures.maps import patch_map, picture_share, tower_run, word_maps
from attention_core.analysis.sampling import Sampler
from attention_core.analysis.scoring.answers import Stretch
from attention_core.analysis.scoring.predictions import answer_probabilities, predict, score
from attention_core.analysis.scoring.rows import frame_prompts, with_blanks
from attention_core.analysis.scoring.set_means import mean_over_prompts
from attention_core.analysis.scoring.writing import answer_tokens, continuation, perplexity, token_losses
from attention_core.analysis.stream.direct_effects import direct_effects, head_writes
from attention_core.analysis.stream.journey import follow
from attention_core.analysis.stream.lens import logit_lens
from attention_core.analysis.stream.score_sources import score_sources
from attention_core.analysis.stream.sentence import Sentence
from attention_core.analysis.weights.maps import head_map
from attention_core.analysis.weights.measures import contact_map, norm_weighted, rollout
from attention_core.analysis.words.masking_trial import masking_trial
from attention_core.analysis.words.token_effects import token_effects
from attention_core.io.corpus import read_corpus, sample_corpus
from attention_core.io.labelled import read_labelled, sample_labelled
from attention_core.io.prompt_templates import prompts_from_template, sample_prompts
from attention_core.io.prompts import as_prompts, read_prompts
from attention_core.models.hooks.changing.interventions import Ablate, Block, Evict, Patch, Rescore, Swap

__all__ = [
    "Ablate",
    "Block",
    "Evict",
    "Needle",
    "Patch",
    "Rescore",
    "Sampler",
    "Sentence",
    "Stretch",
    "Swap",
    "answer_probabilities",
    "answer_tokens",
    "as_prompts",
    "best_heads",
    "budget_curve",
    "cache_history",
    "changed_answer",
    "changed_heads",
    "check_link",
    "compare_heads",
    "composition",
    "contact_map",
    "continuation",
    "copied_words",
    "copying",
    "direct_effects",
    "edge_effects",
    "evaluate",
    "faithfulness",
    "finding_heads",
    "fingerprints",
    "follow",
    "frame_prompts",
    "head_effects",
    "head_examples",
    "head_map",
    "head_roles",
    "head_writes",
    "linking_heads",
    "logit_lens",
    "masking_trial",
    "mean_over_prompts",
    "missing_heads",
    "moved_heads",
    "needle_recall",
    "norm_weighted",
    "passage_effects",
    "passage_use",
    "patch_map",
    "path_effects",
    "perplexity",
    "picture_block",
    "picture_depth",
    "picture_share",
    "predict",
    "preferred_keys",
    "preferred_offsets",
    "promoted_words",
    "prompts_from_template",
    "pruning_curve",
    "query_key_plane",
    "read_corpus",
    "read_labelled",
    "read_prompts",
    "region_effects",
    "retrieval_heads",
    "retrieval_test",
    "rollout",
    "sample_corpus",
    "sample_labelled",
    "sample_prompts",
    "score",
    "score_sources",
    "similar_heads",
    "similarity_map",
    "syntax_heads",
    "token_effects",
    "token_losses",
    "tower_run",
    "with_blanks",
    "word_in_context",
    "word_maps",
]
