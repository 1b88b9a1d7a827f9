"""Small tokenizers, written as the files that each family publishes. transformers picks the class from the model."""

import io
import json
from functools import cache

import sentencepiece
import tokenizers

CORPUS = ["The cat sat on the mat because it was tired.", "A quick trial of six words, or two words", "Dogs bark."]
MOST_IDS = 512


def wordpiece(folder):
    letters = sorted(set("".join(CORPUS).lower()) - {" "})
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<s>", "</s>", "<pad>", "<mask>"]
    pieces = [*special, "the", "cat", "sat", "##ed", *letters, *(f"##{letter}" for letter in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))


def byte_pairs(folder):
    _byte_pairs().model.save(str(folder))


def byte_pairs_with_word_ends(folder):
    _byte_pairs("</w>").model.save(str(folder))


def one_file(folder):
    _byte_pairs().save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')


def sentence_piece(file, kind="unigram"):
    return lambda folder: (folder / file).write_bytes(_sentence_piece(kind))


def marian(folder):
    for side in ("source", "target"):
        (folder / f"{side}.spm").write_bytes(_sentence_piece("unigram"))
    model = sentencepiece.SentencePieceProcessor(model_proto=_sentence_piece("unigram"))
    (folder / "vocab.json").write_text(json.dumps({model.id_to_piece(i): i for i in range(len(model))}))


@cache
def _byte_pairs(word_end=""):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(end_of_word_suffix=word_end))
    split = tokenizers.pre_tokenizers
    tokenizer.pre_tokenizer = split.ByteLevel(add_prefix_space=False)
    if word_end:
        tokenizer.pre_tokenizer = split.Sequence([split.Whitespace(), tokenizer.pre_tokenizer])
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    special = ["<pad>", "<s>", "</s>", "<unk>", "<mask>", "<|startoftext|>", "<|endoftext|>"]
    trainer = tokenizers.trainers.BpeTrainer(
        special_tokens=special,
        initial_alphabet=split.ByteLevel.alphabet(),
        end_of_word_suffix=word_end,
        show_progress=False,
    )
    tokenizer.train_from_iterator([*CORPUS, CORPUS[0].lower()], trainer)
    return tokenizer


@cache
def _sentence_piece(kind):
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS), model_writer=file, model_type=kind, vocab_size=60, hard_vocab_limit=False,
        pad_id=0, bos_id=1, eos_id=2, unk_id=3, control_symbols=["[CLS]", "[SEP]", "[MASK]"],
        minloglevel=2, num_threads=1,
    )  # fmt: skip
    return file.getvalue()


_KINDS = [
    (wordpiece, "bert convbert distilbert electra mpnet"),
    (byte_pairs, "bart gpt2 gpt_neo opt qwen2 qwen3 qwen2_vl roberta"),
    (byte_pairs_with_word_ends, "clip"),
    (one_file, "bloom deepseek_v3 gpt_bigcode gpt_neox gpt_oss granite lfm2 modernbert olmo2 phi qwen3_5 qwen3_5_text"),
    (sentence_piece("spiece.model"), "albert mt5 siglip t5"),
    (sentence_piece("sentencepiece.bpe.model"), "camembert xlm-roberta"),
    (sentence_piece("spm.model"), "deberta-v2"),
    (sentence_piece("tokenizer.model", "bpe"), "gemma gemma2 gemma3 gemma3_text gemma3n_text gemma4_text"),
    (sentence_piece("tokenizer.model", "bpe"), "llama llava mistral phi3"),
    (marian, "marian"),
]
WRITERS = {family: write for write, families in _KINDS for family in families.split()}
