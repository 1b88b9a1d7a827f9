import pytest
from hypothesis import given
from hypothesis import strategies as st

from attention_core import InputError, models
from attention_core.analysis.weights.maps import head_map
from attention_core.errors import TooLongError
from attention_core.text.labels import label_ids

BYTE_LEVEL = ["openai-community/gpt2", "FacebookAI/roberta-base"]
ALL_KINDS = [*BYTE_LEVEL, "google-bert/bert-base-uncased", "google-t5/t5-small"]


def tokens_of(model, *texts):
    return model.reader.tokenize(models.Prompt(*texts))[0].tokens


def ordinary(tokens, field="labels"):
    return [label for label in getattr(tokens, field) if label not in ("<s>", "</s>", "[CLS]", "[SEP]")]


def test_equal_tokens_keep_their_positions(gpt2):
    assert gpt2.run("the cat saw the cat").labels == ["the", "cat", "saw", "the", "cat"]


@pytest.mark.parametrize("name", BYTE_LEVEL)
def test_split_characters_show_their_part(load, name):
    labels = ordinary(tokens_of(load(name), "猫が Seán 🦄"))
    assert labels == ["猫 1/3", "猫 2/3", "猫 3/3", "が", "Se", "án", "🦄 1/3", "🦄 2/3", "🦄 3/3"]


@pytest.mark.parametrize("name", BYTE_LEVEL)
def test_white_space_is_visible(load, name):
    assert ordinary(tokens_of(load(name), "a\nb\tc   d ")) == ["a", "↵", "b", "⇥", "c", "␣", "␣", "d", "␣"]


@pytest.mark.parametrize("name", ALL_KINDS[2:])
def test_an_unknown_word_is_the_users_own_and_marked(load, name):
    assert "🦄 (unknown)" in tokens_of(load(name), "a 🦄 ran").labels


@pytest.mark.parametrize("name", [*BYTE_LEVEL, "google-bert/bert-base-multilingual-cased"])
def test_words_are_sensible_in_japanese_chinese_and_english(load, name):
    assert ordinary(tokens_of(load(name), "猫がマットの上に座った。"), "words") == [
        "猫が",
        "マットの",
        "上に",
        "座った",
        "。",
    ]
    assert 3 <= len(ordinary(tokens_of(load(name), "今天天气很好我们去公园散步"), "words")) <= 9
    assert ordinary(tokens_of(load(name), "Unbelievably, Seán didn't."), "words") == [
        "Unbelievably",
        ",",
        "Seán",
        "didn't",
        ".",
    ]


def test_right_to_left_text_stays_in_model_order(load):
    tokens = tokens_of(load("google-bert/bert-base-multilingual-cased"), "שלום עולם")
    assert ordinary(tokens, "words") == ["שלום", "עולם"]


@pytest.mark.parametrize("name", ALL_KINDS[:3])
def test_a_pair_has_its_boundary_marked(load, name):
    tokens = tokens_of(load(name), "One cat", "Two dogs")
    assert tokens.labels[tokens.boundary] == "Two"


@pytest.mark.parametrize("name", ALL_KINDS)
@given(text=st.text(st.characters(codec="utf-8") | st.sampled_from(" \n猫é\u0301\u200d<"), max_size=12))
def test_no_label_is_empty_or_garbled(load, name, text):
    model = load(name)
    tokens = tokens_of(model, f"a {text}")
    for labelled in (tokens, label_ids(model.reader.tokenizer, tokens.ids)):
        assert len(labelled) == len(tokens.ids)
        assert all(label.strip() for label in (*labelled.labels, *labelled.words))
        assert not (set("".join(labelled.labels)) - set(text)) & set("Ġ▁Ċ\ufffd")
        assert [i for span in labelled.word_positions for i in span] == list(range(len(labelled)))


def test_one_token_gives_a_one_by_one_matrix(gpt2):
    run = gpt2.run("Hi")
    assert run.head(0, 0).weights.tolist() == [[1.0]]
    with pytest.raises(InputError, match="leaves nothing"):
        head_map(run, 0, 0, hide_special=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [(" \n", "empty"), ("\u200b", "keeps none"), ("a" * 10**6, "characters"), (["a"], "one string")],
    ids=range(4),
)
def test_unusable_text_says_why(bert, text, message):
    with pytest.raises(InputError, match=message):
        bert.run(text)


@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base"])
def test_too_long_a_text_gives_both_counts_and_can_be_cut(load, name):
    text = " ".join(["cat"] * 600)
    with pytest.raises(TooLongError, match=r"602 tokens .* at most 512") as caught:
        load(name).run(text)
    assert len(load(name).run(text, max_tokens=caught.value.limit).labels) == 512
