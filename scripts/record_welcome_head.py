"""Records the head that the home page shows, so that it needs no model: python -m scripts.record_welcome_head"""

import json

from attention_core import models
from attention_core.experiments.welcome import ENDINGS, HEAD, RECORDING, sentence
from attention_core.models.catalogue import BERT


def main() -> None:
    model, recorded = models.load(BERT), {}
    for ending in ENDINGS:
        run = model.run(sentence(ending))
        trace = run.head(*HEAD)
        arrays = {name: getattr(trace, name).astype(float).round(4).tolist() for name in "qkv"}
        recorded[ending] = {"labels": run.labels, **arrays}
    RECORDING.write_text(json.dumps(recorded, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
