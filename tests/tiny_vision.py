"""Small random vision-language models with their processors, saved as users save them."""

import json

import torch
import transformers

from tests.tiny_models import GROUPED, SIZES, WINDOWED, image_processor_of
from tests.tiny_tokenizers import MOST_IDS, _byte_pairs

WORDS = SIZES | {"vocab_size": MOST_IDS}
EYES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 32}
EYES |= {"image_size": 32, "patch_size": 4, "initializer_range": 0.3}
FAMILIES = ["idefics3", "llava", "qwen2_vl", "gemma3"]
_TILE_NAMES = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
_MARKS = {
    "idefics3": ("<image>", ["<fake_token_around_image>", "<global-img>", "<end_of_utterance>", *_TILE_NAMES]),
    "llava": ("<image>", []),
    "qwen2_vl": ("<|image_pad|>", ["<|vision_start|>", "<|vision_end|>", "<|video_pad|>"]),
    "gemma3": ("<image_soft_token>", ["<start_of_image>", "<end_of_image>"]),
}
_IN_TEMPLATE = {"qwen2_vl": "<|vision_start|><|image_pad|><|vision_end|>", "gemma3": "<start_of_image>"}
_TEMPLATE = (
    "<s>{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
    "{{ 'PICTURE' if part.type == 'image' else part.text }}{% endfor %}</s>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def tiny_vision(family, **processing):
    """The network and its processor. `processing` changes the image processor."""
    token, others = _MARKS[family]
    named = {"image_token": token} | ({"boi_token": others[0], "eoi_token": others[1]} if family == "gemma3" else {})
    backend = type(_byte_pairs()).from_str(_byte_pairs().to_str())
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", pad_token="<pad>", extra_special_tokens=named
    )
    tokenizer.add_tokens(others, special_tokens=True)
    settings, make = _PARTS[family](processing)
    settings["image_token_id" if family in ("idefics3", "qwen2_vl") else "image_token_index"] = tokenizer.image_token_id
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **json.loads(json.dumps(settings)))
    network = transformers.AutoModelForImageTextToText.from_config(config, attn_implementation="eager").eval()
    if family == "gemma3":  # it starts as zeros
        torch.nn.init.normal_(network.model.multi_modal_projector.mm_input_projection_weight, std=0.3)
    template = _TEMPLATE.replace("PICTURE", _IN_TEMPLATE.get(family, token))
    return network, make(tokenizer=tokenizer, chat_template=template)


def saved(network, processor, folder):
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def _idefics3(processing):
    own = {"size": {"longest_edge": 64}, "max_image_size": {"longest_edge": 32}} | processing
    pictures = image_processor_of("Idefics3")(**own)
    settings = {"text_config": WORDS | GROUPED | {"model_type": "llama"}, "vision_config": EYES, "scale_factor": 2}
    return settings | {"pad_token_id": 0}, lambda **more: transformers.Idefics3Processor(
        pictures, image_seq_len=16, **more
    )


def _llava(processing):
    own = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}} | processing
    pictures = image_processor_of("Llava")(**own)
    settings = {"text_config": WORDS | GROUPED | {"model_type": "llama"}, "vision_config": EYES | {"patch_size": 8}}
    counting = {"patch_size": 8, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    return settings, lambda **more: transformers.LlavaProcessor(pictures, **counting, **more)


def _qwen2_vl(processing):
    class Qwen2VLProcessor(transformers.Qwen2VLProcessor):  # its part for video needs torchvision
        @classmethod
        def get_attributes(cls):
            return ["image_processor", "tokenizer"]

    pictures = image_processor_of("Qwen2VL")(patch_size=8, min_pixels=256, max_pixels=10**6, **processing)
    eyes = {"depth": 2, "embed_dim": 32, "hidden_size": 32, "num_heads": 4, "patch_size": 8, "initializer_range": 0.3}
    words = WORDS | {"num_key_value_heads": 2, "rope_parameters": {"mrope_section": [2, 1, 1]}}
    return {"text_config": words, "vision_config": eyes}, lambda **more: Qwen2VLProcessor(pictures, **more)


def _gemma3(processing):
    pictures = image_processor_of("Gemma3")(size={"height": 32, "width": 32}, **processing)
    words = WORDS | WINDOWED | {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
    settings = {"text_config": words, "vision_config": EYES, "mm_tokens_per_image": 16}
    return settings, lambda **more: transformers.Gemma3Processor(pictures, image_seq_length=16, **more)


_PARTS = {"idefics3": _idefics3, "llava": _llava, "qwen2_vl": _qwen2_vl, "gemma3": _gemma3}
