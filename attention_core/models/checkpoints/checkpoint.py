"""Reading a checkpoint's folder: what it is, how large, and how to build it with no pickle or remote code."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto as auto

from attention_core.errors import InputError
from attention_core.models.card import Readout, Task
from attention_core.models.checkpoints import hub
from attention_core.settings import MB, settings

os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # never ask the Hub to convert a pickle

_MAX_LAYERS = 200  # a config that claims more would stall even the weightless build that sizes it
# The prediction heads that are loaded: transformers' class for each, the architectures that have it, and its task.
_HEADS: dict[str, tuple[Any, Task]] = {
    "AutoModelForSequenceClassification": (auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES, "classify"),
    "AutoModelForImageClassification": (auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES, "classify"),
    "AutoModelForTokenClassification": (auto.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES, "tag_tokens"),
    "AutoModelForQuestionAnswering": (auto.MODEL_FOR_QUESTION_ANSWERING_MAPPING_NAMES, "answer_span"),
    "AutoModelForCausalLM": (auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, "next_token"),
    "AutoModelForMaskedLM": (auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES, "fill_mask"),
}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: Any
    auto_class: Any
    modality: str
    nbytes: int  # as float32


def task_of(model_type: str, class_name: str) -> Task | None:
    head = _head_of(model_type, class_name)
    return _HEADS[head][1] if head else None


def _head_of(model_type: str, class_name: str) -> str | None:
    if class_name.endswith("ForPreTraining") and model_type == "bert":
        return "AutoModelForMaskedLM"
    for head, (classes, _) in _HEADS.items():
        found = classes.get(model_type, ())
        if class_name in ((found,) if isinstance(found, str) else found):
            return head
    return None


def readout_of(config: Any) -> Readout:
    """How a classifier's logits are read. With one output and no stated problem, it is a reranker or a regressor."""
    if config.problem_type == "multi_label_classification":
        return "sigmoid"
    return "raw" if config.problem_type == "regression" or config.num_labels == 1 else "softmax"


def classes_of(config: Any) -> tuple[str, ...]:
    return tuple(str(config.id2label[index]) for index in range(config.num_labels))


def modality_of(name: str, network: Any) -> str:
    config, main_input = network.config, network.main_input_name
    if main_input == "input_ids" and not hasattr(config, "vision_config"):
        return "translation" if config.is_encoder_decoder else "protein" if config.model_type == "esm" else "text"
    if main_input == "pixel_values" and hasattr(config, "patch_size") and not config.is_encoder_decoder:
        return "image"
    if config.model_type == "whisper":
        return "speech"
    raise InputError(
        f"{name} is a {config.model_type} model, which is not supported. "
        "Text models, vision transformers, Whisper and ESM are."
    )


def examine(name: str, folder: Path) -> Checkpoint:
    """Judge a checkpoint from its config alone."""
    config = _read_config(name, folder)
    auto_class = _auto_class(config)
    try:
        with torch.device("meta"):
            skeleton = auto_class.from_config(config, attn_implementation="eager", trust_remote_code=False)
    except Exception as problem:  # each architecture fails in its own way
        raise cannot_load(name, config, problem) from problem
    nbytes = 4 * sum(parameter.numel() for parameter in skeleton.parameters())
    if nbytes > settings().max_model_mb * MB:
        raise hub.too_large(name, nbytes, "as float32")
    return Checkpoint(name, folder, config, auto_class, modality_of(name, skeleton), nbytes)


def read_network(checkpoint: Checkpoint) -> tuple[Any, bool]:
    """The network in float32 with eager attention, and whether its prediction head was trained."""
    name, folder = checkpoint.name, checkpoint.folder
    if not any(folder.glob("model*.safetensors")):
        raise hub.pickle_only(name)
    try:
        network, report = checkpoint.auto_class.from_pretrained(
            folder,
            config=checkpoint.config,
            dtype=torch.float32,
            attn_implementation="eager",
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
        )
    except Exception as problem:
        raise cannot_load(name, checkpoint.config, problem) from problem
    missing = [key for key in report["missing_keys"] if "pooler" not in key or _uses_pooler(network)]
    prefix = "" if network.base_model is network else f"{network.base_model_prefix}."
    untrained = sorted(key for key in missing if key.startswith(prefix) and "pooler" not in key)
    if untrained:
        raise InputError(
            f"{name} lacks {len(untrained)} of its weights, such as {untrained[0]}, so its attention would "
            "be random. Save the whole model with `save_pretrained`."
        )
    return network, not missing


def read_preprocessor(checkpoint: Checkpoint) -> Any:
    classes = {"image": "AutoImageProcessor", "speech": "AutoProcessor"}
    loader = getattr(transformers, classes.get(checkpoint.modality, "AutoTokenizer"))
    try:
        found = loader.from_pretrained(checkpoint.folder, trust_remote_code=False, local_files_only=True)
    except Exception as problem:
        raise cannot_load(checkpoint.name, checkpoint.config, problem) from problem
    # With no vocabulary file, transformers quietly builds a tokenizer that knows only its special tokens.
    if checkpoint.modality not in classes and len(found) <= len(found.all_special_ids) + 1:
        raise InputError(f"{checkpoint.name} has no tokenizer files. Save the tokenizer beside the model.")
    return found


def cannot_load(name: str, config: Any, problem: Exception) -> InputError:
    reason = (str(problem).strip() or type(problem).__name__).splitlines()[0][:200]
    return InputError(f"{name} (a {config.model_type} model) is damaged or not supported: {reason}")


def _uses_pooler(network: Any) -> bool:
    return type(network).__name__.endswith("ForSequenceClassification")


def _read_config(name: str, folder: Path) -> Any:
    try:
        raw = dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        raise InputError(f"{name} has no readable config.json. Save it with `save_pretrained`.") from None
    model_type = str(raw.get("model_type"))
    if model_type not in transformers.CONFIG_MAPPING:
        why = "needs its own code, which is never run" if "auto_map" in raw else "transformers does not know"
        raise InputError(f"{name} is of the type “{model_type}”, which {why}. Choose another model.")
    if raw.get("quantization_config") or raw.get("transformers_weights"):
        raise InputError(f"{name} is quantised or stored in a special format. Choose its plain version.")
    if any("layer" in key and isinstance(value, int) and value > _MAX_LAYERS for key, value in raw.items()):
        raise InputError(f"{name} has more than {_MAX_LAYERS} layers, which is the limit.")
    try:
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except Exception as problem:
        raise InputError(f"The config.json of {name} is not valid: {str(problem)[:200]}") from problem


def _auto_class(config: Any) -> Any:
    if config.model_type == "whisper":
        return transformers.AutoModelForSpeechSeq2Seq
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    return getattr(transformers, _head_of(config.model_type, (config.architectures or [""])[0]) or "AutoModel")
