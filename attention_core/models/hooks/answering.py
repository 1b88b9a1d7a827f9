"""One row of logits from any kind of prediction head."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from attention_core.models.hooks.passes import Tensors, forward
from attention_core.models.hooks.shortcuts import Shortcuts, taking


@dataclass(frozen=True, eq=False)
class Place:
    """Where in a model's output the answer is."""

    position: int
    spans: np.ndarray | None = None  # (answers, 2): the first and last token of each span that could answer a question

    def logits(self, network: Any, tensors: Tensors, shortcuts: Shortcuts | None = None) -> Tensor:
        """(batch, answers). Call it inside `probing`. A span's logit is that of its start plus that of its end."""
        shortcuts = shortcuts or Shortcuts()
        shortcuts.positions = slice(self.position, self.position + 1)
        with taking(shortcuts):
            output = forward(network, tensors, with_head=True)
        if self.spans is not None:
            return output.start_logits[:, self.spans[:, 0]] + output.end_logits[:, self.spans[:, 1]]
        if output.logits.ndim == 2:
            return output.logits
        return output.logits[:, 0 if shortcuts.has_cut_positions else self.position]
