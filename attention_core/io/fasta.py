"""FASTA files, which may hold many protein sequences."""

import re

from attention_core.errors import InputError
from attention_core.io import text_files
from attention_core.phrases import phrase

SUFFIXES = ("fasta", "fa", "faa", "fas", "txt")


def read_records(data: bytes) -> list[str]:
    """Each record's text, with its header, as a protein model takes it. Comments above the first are dropped."""
    text, _ = text_files.decode(data)
    text_files.check_memory(text, is_table=False)
    parts = re.split(r"^[ \t]*(?=>)", text, flags=re.MULTILINE)
    records = [part.strip() for part in parts if re.search(r"^[ \t]*[^;\s]", part, re.MULTILINE)]
    if not records:
        raise InputError(phrase("The file holds no sequence. Choose a FASTA file of one-letter residues."))
    return records
