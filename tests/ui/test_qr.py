import io
from urllib.request import urlopen

import pytest
import zxingcpp
from PIL import Image

from attention_core.ui.shell import qr

START = "https://lab.example/lessons?lesson="


def test_the_longest_link_can_be_read_at_the_size_that_share_gives_it():
    link = START.ljust(qr.LONGEST_LINK, "x")
    code = qr.code_of(link)
    picture = Image.open(io.BytesIO(urlopen(code.picture).read())).convert("L").resize((3 * code.modules,) * 2)
    assert picture.width <= 440 and zxingcpp.read_barcode(picture).text == link and not code.note


def test_a_longer_link_gets_a_reason_and_no_code():
    code = qr.code_of(START.ljust(qr.LONGEST_LINK + 1, "x"))
    assert not code.picture and "1,733 characters" in code.note


@pytest.mark.parametrize("host", ["localhost:8501", "127.0.0.1", "[::1]:80", "localhost.example", "192.168.0.7"])
def test_an_address_that_no_phone_can_reach_is_named(host):
    assert bool(qr.code_of(f"http://{host}/").note) == (host not in ("localhost.example", "192.168.0.7"))
