"""A loaded model: give it an input, get a `Run`."""

import copy
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.errors import InputError, refusing_when_full
from attention_core.lazy import cached_property
from attention_core.models.card import Card
from attention_core.models.checkpoints import checkpoint, designs, parts
from attention_core.models.checkpoints.refusals import cannot_load
from attention_core.models.head_weights import HeadWeights
from attention_core.models.hooks.capture import Call, Finished, probing
from attention_core.models.hooks.passes import forward, to_numpy
from attention_core.models.hooks.reading import padding
from attention_core.models.hooks.reading.recording import StackRecorder
from attention_core.models.hooks.reading.sites import Sites, fit_sites
from attention_core.models.hooks.speed import half_precision, shortcuts
from attention_core.models.hooks.surveys.attention import eager_weights, survey
from attention_core.models.hooks.surveys.shared_keys import require_no_cache
from attention_core.models.hooks.surveys.sites import survey_sites
from attention_core.models.inputs import READERS
from attention_core.models.inputs.base import Encoded, Reader, Request, takes_no_picture
from attention_core.models.inputs.text import TextReader
from attention_core.models.inputs.vision_language.eyes import Eyes
from attention_core.models.inputs.vision_language.reader import VisionLanguageReader
from attention_core.models.patterns import layout_patterns
from attention_core.models.prompt import as_prompt
from attention_core.models.run import Run
from attention_core.phrases import phrase
from attention_core.settings import MB, settings


class Model:
    """Safe to share between threads. Make one with `models.load`."""

    has_adapter = False  # one that was merged into its weights as it loaded

    def __init__(self, name: str, network: Any, preprocessor: Any, has_trained_head: bool, tower: str = "") -> None:
        parts.as_language_model(network)
        modality = checkpoint.modality_of(name, network)
        self.network = network.requires_grad_(False)
        try:
            reader = VisionLanguageReader if parts.wraps_a_language_model(network.config) else READERS[modality]
            self.reader: Reader = reader(name, network, preprocessor)
            trial = self.reader.trial_inputs()
            require_no_cache(name, network, trial)
            self._survey = survey(name, network, lambda **options: forward(self.network, trial, **options))
        except InputError:
            raise
        except Exception as problem:  # each architecture fails in its own way
            raise cannot_load(name, network.config, problem) from problem

        task = checkpoint.task_of(network.config.model_type, type(network).__name__)
        self.card = Card(
            name,
            modality,
            self._survey.shapes,
            self.reader.max_tokens,
            self._survey.causal,
            task if has_trained_head and modality in ("text", "protein", "image") else None,
            self.reader.has_chat_template,
            self._survey.limitation,
            getattr(preprocessor, "mask_token", None) or "",
            self.reader.takes_pairs,
            dtype=str(network.dtype).removeprefix("torch."),
            empty_layers=self._survey.empty_layers,
            tower=tower,
            layer_weights=parts.reader_of_words(network).num_parameters(exclude_embeddings=True),
            latent_width=designs.latent_width(network),
            has_qk_norm=designs.has_qk_norm(network, self._survey.module_names),
        )
        if self.card.task in ("classify", "tag_tokens"):
            config = network.config
            self.card = replace(self.card, readout=checkpoint.readout_of(config), classes=checkpoint.classes_of(config))
        self._sites = None
        is_exact = self.card.dtype == "float32"
        if self.card.has_one_answer and not (self.card.limitation or self.card.empty_layers):
            with nullcontext() if is_exact else half_precision.without_rounding(network):
                self._sites, anatomy = survey_sites(network, trial, self._survey.module_names)
            self.card = replace(self.card, anatomy=anatomy)
        if is_exact:
            shortcuts.fit_faster_linear_layers(network)
        else:
            half_precision.fit(network)
        shortcuts.fit_prediction_shortcut(network)
        shortcuts.fit_layer_shortcut(network, self._survey.module_names)
        if self._sites:
            fit_sites(self._sites)
        if isinstance(self.reader, VisionLanguageReader):
            self.card = replace(self.card, vision=self.reader.prove_sight())

    def __repr__(self) -> str:
        card = self.card
        shapes = ", ".join(f"{kind}: {len(card.layers(kind))} x {card.shape(kind)[1]}" for kind in card.shapes)
        return f"<Model {card.name} ({shapes} heads){card.precision_suffix}>"

    @refusing_when_full()
    def run(
        self,
        source: Any,
        pair: str | None = None,
        *,
        target: str | None = None,
        generate: int = 0,
        chat: bool = False,
        max_tokens: int | None = None,
        start: float | None = None,
    ) -> Run:
        """Run a prompt, a protein sequence, an image or a recording, and keep every head.

        pair, chat and max_tokens are as in `Prompt`.
        target: an answer to read after the prompt, or what an encoder-decoder reads instead of writing its own.
        generate: how many tokens a causal model adds, greedily.
        start: where in a long recording to listen from, in seconds.
        """
        request = Request(as_prompt(source, pair, max_tokens, chat), target, generate, start)
        return self.record(self.reader.encode(request, self.card))

    def require_eyes(self) -> Eyes:
        """What turns a picture into tokens. An error gives the reason if the model takes none beside its words."""
        if not isinstance(self.reader, VisionLanguageReader):
            raise takes_no_picture(self.card.name)
        return self.reader.eyes

    def record(self, encoded: Encoded) -> Run:
        source, target = encoded.tokens, encoded.target or encoded.tokens
        recorders = {}
        for kind in self.card.shapes:
            queries = target if kind in ("decoder", "cross") else source
            keys = target if kind == "decoder" else source
            patterns = layout_patterns(queries, keys, self.card.causal or kind == "decoder", encoded.picture)
            recorders[kind] = StackRecorder(queries, keys, patterns)

        def record_call(call: Call) -> Tensor:
            kinds = self._survey.kinds
            output = recorders[kinds[call.index]].record(call, self._survey.output_grams[call.index])
            if call.index == len(kinds) - 1:
                raise Finished
            return output

        if self.card.limitation:
            for kind, layers in self._eager_weights(encoded.tensors, len(source)).items():
                recorders[kind].record_weights(layers, self.card.causal or kind == "decoder")
        else:
            with probing(record_call):
                forward(self.network, encoded.tensors)
        stacks = {kind: recorder.stack(self.card.empty_layers) for kind, recorder in recorders.items()}
        return Run(self.card, stacks, encoded.written, encoded.picture, encoded.notes + self.card.notes, encoded.seen)

    def watch(self, tensors: Mapping[str, Tensor], on_layer: Callable[[int, Tensor], None]) -> None:
        """Show each layer's weights (batch, heads, n, n) to `on_layer`, and keep nothing."""
        is_real = tensors.get("attention_mask")
        if is_real is not None and not is_real.all() and not self._ignores_padding:
            padding.watch_each_alone(self._watch, tensors, on_layer)
        else:
            self._watch(tensors, on_layer)

    @cached_property
    def _ignores_padding(self) -> bool:
        return padding.is_ignored(self._watch, self.reader.trial_inputs())

    def _watch(self, tensors: Mapping[str, Tensor], on_layer: Callable[[int, Tensor], None]) -> None:
        def show(call: Call) -> Tensor:
            weights = call.weights()
            on_layer(call.index, weights)
            if call.index == len(self._survey.kinds) - 1:
                raise Finished
            return call.mix(weights)

        if self.card.limitation:
            for layer, weights in enumerate(self._eager_weights(tensors, tensors["input_ids"].shape[1])["self"]):
                on_layer(layer, weights.float())
        else:
            with probing(show):
                forward(self.network, tensors)

    @property
    def sites(self) -> Sites:
        """The places beside attention where a pass can be read. An error gives the reason if there are none."""
        if self._sites is None:
            raise InputError(self.card.stream_limitation)
        return self._sites

    def head_weights(self, layer: int, head: int, *, folded: bool = False) -> HeadWeights:
        """One head's matrices `q`, `k`, `v` and `o`, and its biases. `folded` moves the norms' gains into them."""
        self.card.require_matrices()
        self.card.check_head(layer, head)
        return HeadWeights.of(self.sites.blocks[layer], head, folded)

    @property
    def text(self) -> TextReader:
        assert isinstance(self.reader, TextReader)
        return self.reader

    @property
    def for_long_texts(self) -> "Model":
        """The same weights with a higher limit on tokens, for passes that never hold a whole matrix of weights."""
        longer = copy.copy(self)
        longer.reader = self.text.for_long_texts()
        longer.card = replace(self.card, max_tokens=longer.reader.max_tokens)
        return longer

    def encode(self, text: Any, max_tokens: int | None = None, pair: str | None = None) -> Encoded:
        return self.reader.encode(Request(as_prompt(text, pair, max_tokens)), self.card)

    def hidden_states(self, encoded: Encoded) -> np.ndarray:
        """(layers + 1, n, width): at the embeddings, and after each layer."""
        with torch.inference_mode():
            output = forward(self.network, encoded.tensors, output_hidden_states=True)
        return to_numpy(torch.cat(output.hidden_states))

    def _eager_weights(self, tensors: Mapping[str, Tensor], length: int) -> dict[str, Any]:
        nbytes = 4 * length**2 * sum(layers * heads for layers, heads in self.card.shapes.values())
        if nbytes > settings().work_bytes:
            raise InputError(
                phrase(
                    "{limitation}, so all its weights must be kept: {megabytes:.0f} MB for {length} tokens, where the "
                    "limit is {limit:.0f} MB. Shorten the input.",
                    limitation=self.card.limitation,
                    megabytes=nbytes / MB,
                    length=length,
                    limit=settings().work_bytes / MB,
                )
            )
        with torch.inference_mode():
            return eager_weights(forward(self.network, tensors, output_attentions=True))
