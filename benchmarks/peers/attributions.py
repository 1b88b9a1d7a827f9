"""Runs where Captum is installed. Each line of input asks for one attribution, and the answer is a line of JSON."""

import json
import sys
import time

import torch
from captum.attr import FeatureAblation, LayerIntegratedGradients
from transformers import AutoModelForSequenceClassification, AutoTokenizer

if __name__ == "__main__":
    tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
    network = AutoModelForSequenceClassification.from_pretrained(sys.argv[1]).requires_grad_(False)
    for line in sys.stdin:
        asked, start = json.loads(line), time.perf_counter()
        ids = tokenizer(asked["text"], return_tensors="pt")["input_ids"]
        blank = ids.clone()
        blank[0, 1:-1] = tokenizer.mask_token_id

        def margin(ids: torch.Tensor, target: int = asked["target"]) -> torch.Tensor:
            logits = network(ids).logits
            return logits[:, target] - logits[:, 1 - target]

        if asked["method"] == "occlusion":
            features = torch.arange(ids.shape[1]).remainder(ids.shape[1] - 1)[None]  # [CLS] and [SEP] are one
            found = FeatureAblation(margin).attribute(
                ids, blank, feature_mask=features, perturbations_per_eval=asked["batch"]
            )
        else:
            method = LayerIntegratedGradients(margin, network.get_input_embeddings())
            found = method.attribute(ids, blank, n_steps=asked["steps"], internal_batch_size=asked["batch"]).sum(-1)
        print(json.dumps([time.perf_counter() - start, found[0].tolist()]), flush=True)
