"""Reading a checkpoint's folder: what it is, how large, and how to build it with no pickle or remote code."""

import json
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto as auto

from attention_core.errors import InputError
from attention_core.models.card import Readout, Task
from attention_core.models.checkpoints import hub, narrow, parts
from attention_core.models.checkpoints.adapters import Adapter
from attention_core.models.checkpoints.refusals import cannot_load, unsupported
from attention_core.phrases import phrase
from attention_core.settings import MB, settings

os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # never ask the Hub to convert a pickle

_MAX_LAYERS = 200  # a config that claims more would stall even the weightless build that sizes it
_COUNTS_LAYERS = re.compile(r"layers|^n_layer$|^depth$")
_MAX_CLASSES = 10_000
# The prediction heads that are loaded: transformers' class for each, the architectures that have it, and its task.
_HEADS: dict[str, tuple[Any, Task]] = {
    "AutoModelForSequenceClassification": (auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES, "classify"),
    "AutoModelForImageClassification": (auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES, "classify"),
    "AutoModelForTokenClassification": (auto.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES, "tag_tokens"),
    "AutoModelForQuestionAnswering": (auto.MODEL_FOR_QUESTION_ANSWERING_MAPPING_NAMES, "answer_span"),
    "AutoModelForCausalLM": (auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, "next_token"),
    "AutoModelForMultimodalLM": (auto.MODEL_FOR_MULTIMODAL_LM_MAPPING_NAMES, "next_token"),
    "AutoModelForMaskedLM": (auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES, "fill_mask"),
}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: Any
    auto_class: Any
    modality: str
    nbytes: int  # in `dtype`
    dtype: str = "float32"
    tower: str = ""
    adapter: Adapter | None = None  # then `folder` is its base model's
    outer_folder: Path | None = None  # where else the tokenizer may be: the root of a repository of checkpoints
    is_narrow: bool = False  # some weights stay in bfloat16, as `narrow.py` explains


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
    if config.model_type == "xlnet":
        raise unsupported(
            name, config, phrase("it predicts through a second stream of attention, which is not shown here")
        )
    if parts.wraps_a_language_model(config) and network.can_generate():
        return "text"
    if main_input == "input_ids" and not hasattr(config, "vision_config"):
        return "translation" if config.is_encoder_decoder else "protein" if config.model_type == "esm" else "text"
    if main_input == "pixel_values" and hasattr(config, "patch_size") and not config.is_encoder_decoder:
        return "image"
    if config.model_type == "whisper":
        return "speech"
    raise InputError(
        phrase(
            "{name} is a {model_type} model, which is not supported. Text models, vision transformers, CLIP, SigLIP, "
            "Whisper and ESM are.",
            name=name,
            model_type=config.model_type,
        )
    )


def examine(name: str, folder: Path, dtype: str, adapter: Adapter | None = None) -> Checkpoint:
    """Judge a checkpoint from its config alone. A name that ends in `#text` or `#image` means that tower."""
    config = _read_config(name, folder)
    auto_class, tower = _auto_class(config), parts.tower_of(name, config, hub.split_tower(name)[1])
    if tower:
        auto_class, config = parts.tower_class(config, tower)
    if adapter and adapter.head:
        auto_class = getattr(transformers, adapter.head)
    try:
        with torch.device("meta"):
            if tower:
                skeleton = auto_class(config)
            else:
                skeleton = auto_class.from_config(config, attn_implementation="eager", trust_remote_code=False)
    except Exception as problem:  # each architecture fails in its own way
        raise cannot_load(name, config, problem) from problem
    nbytes = getattr(torch, dtype).itemsize * sum(parameter.numel() for parameter in skeleton.parameters())
    is_narrow = narrow.applies(config, dtype) and not adapter
    nbytes -= narrow.saved_bytes(skeleton) if is_narrow else 0
    if nbytes > settings().max_model_mb * MB:
        raise hub.too_large(name, phrase("{megabytes:,.0f} MB as {dtype}", megabytes=nbytes / MB, dtype=dtype))
    modality = modality_of(name, skeleton)
    return Checkpoint(name, folder, config, auto_class, modality, nbytes, dtype, tower, adapter, is_narrow=is_narrow)


def read_network(checkpoint: Checkpoint) -> tuple[Any, bool]:
    """The network with eager attention, and whether its prediction head was trained."""
    name, folder, config, adapter = checkpoint.name, checkpoint.folder, checkpoint.config, checkpoint.adapter
    if not (folder / hub.WEIGHTS).exists() and not hub.shards_in(folder / hub.INDEX):
        raise hub.pickle_only(name)
    try:
        if adapter and (classes := adapter.count_classes()) and classes != config.num_labels:
            config.num_labels = min(classes, _MAX_CLASSES)
        is_narrow = checkpoint.is_narrow and narrow.files_are_narrow(folder)
        network, report = checkpoint.auto_class.from_pretrained(
            folder,
            config=config,
            dtype=torch.bfloat16 if is_narrow else getattr(torch, checkpoint.dtype),
            attn_implementation="eager",
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
        )
        if is_narrow:
            narrow.widen_the_rest(network)
        supplied = adapter.merge_into(network) if adapter else set()
    except InputError:
        raise
    except Exception as problem:
        raise cannot_load(name, config, problem) from problem
    missing = [key for key in set(report["missing_keys"]) - supplied if "pooler" not in key or _uses_pooler(network)]
    has_head = network.base_model is not network and checkpoint.auto_class is not transformers.AutoModel
    prefix = f"{network.base_model_prefix}." if has_head else ""
    untrained = sorted(key for key in missing if key.startswith(prefix) and "pooler" not in key)
    if untrained:
        raise InputError(
            phrase(
                "{name} lacks {count} of its weights, such as {example}, so its attention would be random. Save the "
                "whole model with `save_pretrained`.",
                name=name,
                count=len(untrained),
                example=untrained[0],
            )
        )
    return network, not missing


def read_preprocessor(checkpoint: Checkpoint) -> Any:
    # Under its usual name, some versions of transformers make it ask for torchvision, which it does not need.
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    classes = {"image": AutoImageProcessor, "speech": transformers.AutoProcessor}
    loader = classes.get(checkpoint.modality, transformers.AutoTokenizer)
    if checkpoint.config.model_type == "dinov3_vit":  # its own needs torchvision, and takes the same steps as ViT's
        loader = getattr(transformers, "ViTImageProcessorPil", None) or transformers.ViTImageProcessor  # its older name
    folders = [checkpoint.adapter and checkpoint.adapter.folder, checkpoint.folder, checkpoint.outer_folder]
    folder = next((each for each in folders if each and hub.has_vocabulary(each)), checkpoint.folder)
    if parts.wraps_a_language_model(checkpoint.config) and (both := parts.read_processor(checkpoint.config, folder)):
        return both
    try:
        with warnings.catch_warnings(action="ignore"):  # Marian's recommends a package that it does not use
            found = loader.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
    except Exception as problem:
        if not hub.has_vocabulary(folder):
            raise _no_preprocessor(checkpoint) from problem
        raise cannot_load(checkpoint.name, checkpoint.config, problem) from problem
    # With no vocabulary file, transformers quietly builds a tokenizer that knows only its special tokens.
    if checkpoint.modality not in classes and len(found) <= len(found.all_special_ids) + 1:
        raise _no_preprocessor(checkpoint)
    return found


def _no_preprocessor(checkpoint: Checkpoint) -> InputError:
    if checkpoint.modality == "image":
        return InputError(
            phrase(
                "{name} has no image processor files. Save the image processor beside the model.", name=checkpoint.name
            )
        )
    if checkpoint.modality == "speech":
        return InputError(
            phrase("{name} has no processor files. Save the processor beside the model.", name=checkpoint.name)
        )
    return InputError(
        phrase("{name} has no tokenizer files. Save the tokenizer beside the model.", name=checkpoint.name)
    )


def _uses_pooler(network: Any) -> bool:
    return type(network).__name__.endswith("ForSequenceClassification")


def _read_config(name: str, folder: Path) -> Any:
    try:
        raw = dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        raise InputError(
            phrase("{name} has no readable config.json. Save it with `save_pretrained`.", name=name)
        ) from None
    model_type = str(raw.get("model_type"))
    if model_type not in transformers.CONFIG_MAPPING:
        if "auto_map" in raw:
            raise InputError(
                phrase(
                    "{name} is of the type “{model_type}”, which needs its own code, which is never run. Choose "
                    "another model.",
                    name=name,
                    model_type=model_type,
                )
            )
        raise InputError(
            phrase(
                "{name} is of the type “{model_type}”, which transformers {version} does not know. Update "
                "transformers, or choose another model.",
                name=name,
                model_type=model_type,
                version=transformers.__version__,
            )
        )
    if raw.get("quantization_config") or raw.get("transformers_weights"):
        raise InputError(
            phrase("{name} is quantised or stored in a special format. Choose its plain version.", name=name)
        )
    if _most_layers(raw) > _MAX_LAYERS:
        raise InputError(
            phrase("{name} has more than {limit} layers, which is the limit.", name=name, limit=_MAX_LAYERS)
        )
    try:
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except Exception as problem:
        raise InputError(
            phrase("The config.json of {name} is not valid: {problem}", name=name, problem=str(problem)[:200])
        ) from problem


def _most_layers(raw: dict[str, Any]) -> int:
    """The largest count of layers in a config, or in those of its parts."""
    counts = [value for key, value in raw.items() if isinstance(value, int) and _COUNTS_LAYERS.search(key)]
    return max([0, *counts, *(_most_layers(value) for value in raw.values() if isinstance(value, dict))])


def _auto_class(config: Any) -> Any:
    if config.model_type == "whisper":
        return transformers.AutoModelForSpeechSeq2Seq
    saved_as = (config.architectures or [""])[0]
    head = _head_of(config.model_type, saved_as)
    if saved_as.endswith("T5EncoderModel"):
        return transformers.AutoModelForTextEncoding
    if config.is_encoder_decoder and head != "AutoModelForSequenceClassification":
        return transformers.AutoModelForSeq2SeqLM
    if parts.wraps_a_language_model(config):
        return transformers.AutoModelForMultimodalLM
    return getattr(transformers, head or "AutoModel")
