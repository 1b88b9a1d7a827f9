"""A LoRA adapter, merged into the model that it was trained on: W + (alpha / r) B A (Hu et al. 2021).

Only the tensors and a few numbers are read. The rest of an adapter's config can name modules to import and
patterns to match, and a visitor's file must not choose those.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from transformers.pytorch_utils import Conv1D

from attention_core.errors import InputError
from attention_core.models.checkpoints.hub import ADAPTER_CONFIG, ADAPTER_WEIGHTS, pickle_only
from attention_core.phrases import phrase

_HEADS = {
    "CAUSAL_LM": "AutoModelForCausalLM",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
}
# With no `task_type`, PEFT names the model's own class. Only its ending is read, and picks one of these.
_HEADS_BY_CLASS = (*_HEADS.values(), "AutoModelForImageClassification", "AutoModelForMaskedLM")
_PARTS = re.compile(r"(.+)\.lora_(?:[AB]\.weight|B\.bias|embedding_[AB])")
_SPARE_COPY = re.compile(r"\.(modules_to_save|original_module)\.")  # PEFT saves these beside a trained embedding
# Options that change the formula above, or the weights that it starts from.
_VARIANTS = (
    "alora_invocation_tokens",
    "alpha_pattern",
    "arrow_config",
    "layer_replication",
    "target_parameters",
    "trainable_token_indices",
    "use_dora",
    "use_qalora",
)
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")
_MERGE = phrase("Merge it with PEFT's `merge_and_unload()`, and save the result with `save_pretrained`.")


@dataclass(frozen=True)
class Adapter:
    name: str
    folder: Path
    base: str  # a Hub id or a folder
    revision: str | None
    head: str | None  # transformers' class for the prediction head that it was trained with
    alpha: float
    is_rank_stabilised: bool  # it scales by alpha / sqrt(r)

    def count_classes(self) -> int | None:
        """The outputs of the classifier that it brings, if it brings one."""
        with safetensors.safe_open(self._weights, "pt") as file:
            keys = [key for key in file.keys() if re.search(r"\.(classifier|score)(\.out_proj)?\.weight$", key)]  # noqa: SIM118
            return file.get_slice(keys[0]).get_shape()[0] if keys else None

    def merge_into(self, network: Any) -> set[str]:
        """Returns the names of the weights that it replaced whole, such as a classifier's."""
        saved = safetensors.torch.load_file(self._weights)
        tensors = {key.removeprefix("base_model.model.").replace(".base_layer.", "."): saved[key] for key in saved}
        tensors = {key: tensor for key, tensor in tensors.items() if not _SPARE_COPY.search(key)}
        whole = {key: tensor for key, tensor in tensors.items() if not _PARTS.fullmatch(key)}
        try:
            _make_room_for_added_tokens(network, whole)
            for key, tensor in whole.items():
                _set_weight(network, key, tensor)
            for path in {key.rpartition(".lora_")[0] for key in tensors.keys() - whole}:
                self._add_change(network, path, tensors)
        except (AttributeError, KeyError, RuntimeError, ValueError) as problem:
            raise InputError(
                phrase(
                    "{name} does not fit {base}: {problem}. {remedy}",
                    name=self.name,
                    base=self.base,
                    problem=str(problem)[:150],
                    remedy=_MERGE,
                )
            ) from problem
        return set(whole)

    def _add_change(self, network: Any, path: str, tensors: dict[str, torch.Tensor]) -> None:
        layer, is_embedding = _module(network, path), f"{path}.lora_embedding_A" in tensors
        names = ("embedding_A", "embedding_B") if is_embedding else ("A.weight", "B.weight")
        down, up = (tensors[f"{path}.lora_{name}"].float() for name in names)
        scale = self.alpha / len(down) ** (0.5 if self.is_rank_stabilised else 1)
        change = scale * up @ down
        _set_weight(
            network, f"{path}.weight", layer.weight + (change.T if is_embedding or type(layer) is Conv1D else change)
        )
        if (bias := tensors.get(f"{path}.lora_B.bias")) is not None:
            total = scale * bias.float().reshape(len(up)) + (0 if layer.bias is None else layer.bias)
            layer.bias = torch.nn.Parameter(total.detach().to(layer.weight.dtype), requires_grad=False)

    @property
    def _weights(self) -> Path:
        if not (self.folder / ADAPTER_WEIGHTS).exists():
            raise pickle_only(self.name, ADAPTER_WEIGHTS)
        return self.folder / ADAPTER_WEIGHTS


def read_adapter(name: str, folder: Path) -> Adapter | None:
    """None if the folder holds a whole model, or no adapter."""
    if not (folder / ADAPTER_CONFIG).exists() or any(folder.glob("model*.safetensors")):
        return None
    try:
        raw = dict(json.loads((folder / ADAPTER_CONFIG).read_bytes()))
        alpha = float(raw.get("lora_alpha", 8))
    except (OSError, ValueError, TypeError):
        raise InputError(
            phrase("{name} has no readable {file}. Save it with `save_pretrained`.", name=name, file=ADAPTER_CONFIG)
        ) from None
    variants = [] if raw.get("peft_type") == "LORA" else [str(raw.get("peft_type"))[:40]]
    variants += [option for option in _VARIANTS if raw.get(option)]
    variants += [] if raw.get("init_lora_weights", True) in _PLAIN_STARTS else [str(raw["init_lora_weights"])[:40]]
    if variants:
        raise InputError(
            phrase(
                "{name} is an adapter that uses {variant}, and only plain LoRA is read. {remedy}",
                name=name,
                variant=variants[0],
                remedy=_MERGE,
            )
        )
    if not (base := raw.get("base_model_name_or_path")):
        raise InputError(
            phrase(
                "{name} is an adapter that does not say which model it was trained on. {remedy}",
                name=name,
                remedy=_MERGE,
            )
        )
    mapping = raw.get("auto_mapping")
    own_class = str(mapping.get("base_model_class") if isinstance(mapping, dict) else "")
    by_class = (each for each in _HEADS_BY_CLASS if own_class.endswith(each.removeprefix("AutoModel")))
    head = _HEADS.get(str(raw.get("task_type"))) or next(by_class, None)
    return Adapter(name, folder, str(base), raw.get("revision"), head, alpha, bool(raw.get("use_rslora")))


def _make_room_for_added_tokens(network: Any, whole: dict[str, torch.Tensor]) -> None:
    """An adapter that was trained with more tokens brings the whole embedding."""
    for key, tensor in whole.items():
        module = _module(network, key.rpartition(".")[0])
        if isinstance(module, torch.nn.Embedding) and module is network.get_input_embeddings():
            if tensor.shape[1:] == module.weight.shape[1:] and len(tensor) != len(module.weight):
                network.resize_token_embeddings(len(tensor), mean_resizing=False)
            return


def _module(network: Any, path: str) -> Any:
    """An adapter's paths start at the model with its head, or at the layers alone."""
    root = network if hasattr(network, path.partition(".")[0]) else network.base_model
    return root.get_submodule(
        path.removeprefix(f"{network.base_model_prefix}.") if root is network.base_model else path
    )


def _set_weight(network: Any, key: str, value: torch.Tensor) -> None:
    """A new tensor, since the old one may be tied to another layer's or mapped from the file."""
    path, _, attribute = key.rpartition(".")
    module = _module(network, path)
    old = module.get_parameter(attribute)
    if old.shape != value.shape:
        raise ValueError(f"{key} has the shape {tuple(value.shape)} in place of {tuple(old.shape)}")
    setattr(module, attribute, torch.nn.Parameter(value.detach().to(old.dtype), requires_grad=False))
