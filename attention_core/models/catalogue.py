"""The models on the menu, each with an example to open on."""

from dataclasses import dataclass

from attention_core.phrases import phrase

CAT = "The cat sat on the mat because it was tired."
DRINK = "When Mary and John went to the store, John gave a drink to"
QUESTION = "The code of the shed is 1958. The code of the boathouse is 7342. What is the code of the boathouse?"
REPEAT = "<|endoftext|>Lamp river tiger paper cloud stone. Lamp river tiger"  # Pythia needs its start token
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"

BERT = "google-bert/bert-base-uncased"
GPT2 = "openai-community/gpt2"
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PYTHIA = "EleutherAI/pythia-70m"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    megabytes: int  # the download
    note: str
    text: str = CAT
    head: tuple[int, int] = (0, 0)
    word: str = ""  # the query that is selected at first
    modality: str = "text"
    is_chat_model: bool = False
    finders: tuple[tuple[int, int], ...] = ()  # if it sees pictures: the best heads in `analysis.finding_heads`


_ENTRIES = (
    Entry(BERT, "BERT", 440, phrase("fills in blanks"), head=(8, 10), word="it"),
    Entry("distilbert/distilbert-base-uncased", "DistilBERT", 268, phrase("a smaller BERT"), head=(4, 1), word="it"),
    Entry("sentence-transformers/all-MiniLM-L6-v2", "MiniLM", 91, phrase("small and fast"), head=(5, 11), word="it"),
    Entry(
        "google-bert/bert-base-multilingual-cased",
        phrase("Multilingual BERT"),
        714,
        phrase("104 languages"),
        "猫は疲れていたので、マットの上に座った。",
        head=(6, 7),
    ),
    Entry(GPT2, "GPT-2", 548, phrase("predicts the next word"), DRINK, head=(9, 6), word="to"),
    Entry("distilbert/distilgpt2", "DistilGPT-2", 353, phrase("a smaller GPT-2"), DRINK, head=(5, 10), word="to"),
    Entry(PYTHIA, "Pythia-70M", 166, phrase("small, rotary positions"), REPEAT, head=(3, 6), word="tiger"),
    Entry(
        SMOL,
        "SmolLM2-135M",
        269,
        phrase("a chat model"),
        DRINK,
        (24, 4),
        "to",
        is_chat_model=True,
    ),
    Entry(
        SST2,
        "DistilBERT SST-2",
        268,
        phrase("tuned for sentiment"),
        "The plot was thin, but the acting was wonderful.",
        head=(4, 10),
    ),
    Entry(
        "google-t5/t5-small",
        "T5-small",
        242,
        phrase("translates"),
        "translate English to German: The cat sat on the mat.",
        head=(4, 5),
        modality="translation",
    ),
    Entry(
        SMOLVLM,
        "SmolVLM-256M",
        513,
        phrase("sees pictures"),
        "What color are the car and the tree?",
        head=(21, 8),
        is_chat_model=True,
        finders=((21, 8), (24, 4), (21, 1), (23, 7), (23, 0)),
    ),
    Entry("google/vit-base-patch16-224", "ViT", 346, phrase("images"), "", head=(11, 0), modality="image"),
    Entry("facebook/dinov2-small", "DINOv2", 88, phrase("images, no labels"), "", head=(11, 0), modality="image"),
    Entry("openai/whisper-tiny", "Whisper tiny", 151, phrase("speech"), "", head=(3, 2), modality="speech"),
    Entry("facebook/esm2_t6_8M_UR50D", "ESM-2", 31, phrase("proteins"), UBIQUITIN, head=(5, 4), modality="protein"),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def title_of(name: str) -> str:
    return CATALOGUE[name].title if name in CATALOGUE else name
