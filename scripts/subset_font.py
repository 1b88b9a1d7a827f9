"""Cut the Japanese font of exported figures from Noto Sans CJK, as Debian's fonts-noto-cjk has it. Needs fonttools.

python scripts/subset_font.py /usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc
"""

import sys
from pathlib import Path

from fontTools import subset

FONT = Path(__file__).resolve().parent.parent / "attention_core/figures/charts/fonts/NotoSansCJKjp-subset.otf"
# Kanji are those that Windows' Japanese encoding has, about 6,700. Below them come Latin, symbols and kana.
KANJI = [
    code for code in range(0x4E00, 0xFB00) if code not in range(0xA000, 0xF900) and chr(code).encode("cp932", "ignore")
]
OTHERS = [*range(0x20, 0x1100), *range(0x1D00, 0x2E80), *range(0x3000, 0x3100), *range(0xFF00, 0xFFA0)]

if __name__ == "__main__":
    codes = ",".join(f"{code:x}" for code in (*OTHERS, *KANJI))
    options = ["--font-number=0", "--layout-features=kern", "--no-hinting", "--name-IDs=*"]  # the first font is JP
    subset.main([sys.argv[1], f"--unicodes={codes}", f"--output-file={FONT}", *options])
