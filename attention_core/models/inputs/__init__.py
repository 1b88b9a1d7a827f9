"""One reader for each kind of input. A reader makes the model's tensors and names the axes."""

from attention_core.models.inputs.base import Reader
from attention_core.models.inputs.image import ImageReader
from attention_core.models.inputs.protein import ProteinReader
from attention_core.models.inputs.speech import SpeechReader
from attention_core.models.inputs.text import TextReader
from attention_core.models.inputs.translation import TranslationReader

READERS: dict[str, type[Reader]] = {
    "text": TextReader,
    "translation": TranslationReader,
    "image": ImageReader,
    "speech": SpeechReader,
    "protein": ProteinReader,
}
