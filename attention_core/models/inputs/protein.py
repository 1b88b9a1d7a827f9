"""Proteins: a sequence of one-letter residues, bare or as FASTA."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from torch import Tensor

from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.inputs.base import Encoded, Request
from attention_core.models.inputs.text import TextReader
from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens


class ProteinReader(TextReader):
    options = frozenset({"max_tokens"})

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        special = set(preprocessor.all_special_tokens)
        self._ordinary = sorted(token for token in preprocessor.get_vocab() if token not in special and token[0] != "<")
        self._keeps_case = any(token != token.upper() for token in self._ordinary)  # SaProt's shapes are small letters

    def trial_inputs(self) -> Mapping[str, Tensor]:
        return self.tokenize(" ".join(self._ordinary[-8:]))[0].tensors

    def read(self, request: Request, card: Card) -> Encoded:
        sequence = read_sequence(self.checked(request.prompt.source), self._keeps_case)
        encoded, _ = self.tokenize(replace(request.prompt, source=sequence))
        if self._keeps_case and self.tokenizer.unk_token_id in encoded.tokens.ids:
            example = "".join(self._ordinary[-3:])
            raise InputError(
                phrase(
                    "{name} does not know part of this. Case matters to it, as in {example}.",
                    name=self.name,
                    example=example,
                )
            )
        tokens = encoded.tokens
        spellings = self.tokenizer.convert_ids_to_tokens(list(tokens.ids))
        labels = [
            spelling if special else f"{spelling}{position}"  # numbered from 1, as biologists do
            for position, (spelling, special) in enumerate(zip(spellings, tokens.special, strict=True))
        ]
        return replace(encoded, tokens=Tokens.plain(labels, tokens.special, tokens.ids))


def read_sequence(text: str, keeps_case: bool = False) -> str:
    """Ignores a FASTA header, comments, spaces, position numbers, case and a closing `*`."""
    lines = [line.strip() for line in text.lstrip("\ufeff").splitlines()]
    records = sum(line.startswith(">") for line in lines)
    if records > 1:
        raise InputError(phrase("This FASTA text holds {count} sequences. Paste one at a time.", count=records))
    body = "".join(line for line in lines if not line.startswith((">", ";")))
    residues = re.findall(r"<mask>|[^\s\d]", body.rstrip("*"))
    if not residues:
        raise InputError(phrase("There is no sequence here. Paste one-letter residues, such as MKTAYIAK."))
    if keeps_case:  # such a tokenizer has an alphabet of its own
        return "".join(residues)
    for position, residue in enumerate(residues, 1):
        if not re.fullmatch(r"<mask>|[A-IK-Za-ik-z.-]", residue):
            raise InputError(
                phrase(
                    "Residue {position} is “{residue}”, which is not an amino acid's letter. Correct it.",
                    position=position,
                    residue=residue,
                )
            )
    return "".join(residue if residue == "<mask>" else residue.upper() for residue in residues)
