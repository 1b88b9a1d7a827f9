"""Draws `samples/scene.png`, in which a model has five things to find: `python -m scripts.draw_sample_scene`."""

from PIL import Image, ImageDraw

from attention_core.settings import SAMPLES

SIDE, FINER = 512, 4  # it is drawn larger and shrunk, which smooths the edges


class Pen:
    def __init__(self, picture: Image.Image) -> None:
        self._draw = ImageDraw.Draw(picture)

    def box(self, colour: str, *corners: int, radius: int = 0) -> None:
        self._draw.rounded_rectangle([FINER * each for each in corners], FINER * radius, colour)

    def disc(self, colour: str, x: int, y: int, radius: int) -> None:
        self._draw.circle((FINER * x, FINER * y), FINER * radius, colour)

    def shape(self, colour: str, *points: int) -> None:
        self._draw.polygon([FINER * each for each in points], colour)

    def line(self, colour: str, width: int, *points: int) -> None:
        self._draw.line([FINER * each for each in points], colour, FINER * width)


def sun(pen: Pen) -> None:
    for across, down in ((10, 0), (7, 7), (0, 10), (-7, 7), (-10, 0), (-7, -7), (0, -10), (7, -7)):
        pen.line("#ffc61a", 6, 432 + 5 * across, 80 + 5 * down, 432 + 7 * across, 80 + 7 * down)
    pen.disc("#ffd21f", 432, 80, 42)


def cloud(pen: Pen) -> None:
    for x, y, radius in ((70, 84, 24), (104, 66, 33), (142, 72, 27), (170, 88, 20)):
        pen.disc("white", x, y, radius)
    pen.box("white", 70, 80, 170, 108)


def house(pen: Pen) -> None:
    pen.box("#7a4a32", 152, 168, 174, 220)
    pen.box("#fbf1dc", 44, 238, 200, 356)
    pen.shape("#8c4a2f", 24, 242, 122, 158, 220, 242)
    pen.box("#6b4226", 104, 290, 140, 356, radius=3)
    pen.disc("#ffd21f", 133, 325, 3)
    for left in (58, 154):
        pen.box("#5aa9dc", left, 262, left + 32, 296)
        pen.line("white", 3, left + 16, 262, left + 16, 296)
        pen.line("white", 3, left, 279, left + 32, 279)


def tree(pen: Pen) -> None:
    pen.box("#7a4a2a", 404, 280, 428, 366, radius=3)
    for x, y, radius in ((378, 266, 38), (454, 266, 38), (416, 228, 46), (416, 272, 36)):
        pen.disc("#23823a", x, y, radius)


def car(pen: Pen) -> None:
    """In a colour that a model would not guess without looking."""
    pen.shape("#9333ea", 204, 436, 232, 396, 304, 396, 338, 436)
    pen.box("#9333ea", 170, 430, 372, 472, radius=13)
    pen.shape("#cdeafb", 219, 431, 238, 404, 264, 404, 264, 431)
    pen.shape("#cdeafb", 272, 431, 272, 404, 300, 404, 322, 431)
    pen.disc("#ffe98a", 364, 446, 6)
    for x in (216, 326):
        pen.disc("#1c1c20", x, 472, 21)
        pen.disc("#c9ccd2", x, 472, 9)


def main() -> None:
    picture = Image.new("RGB", (FINER * SIDE, FINER * SIDE), "#a5d8f7")
    pen = Pen(picture)
    pen.box("#7cc45a", 0, 330, SIDE, SIDE)
    pen.box("#73767d", 0, 416, SIDE, SIDE)
    for draw in (sun, cloud, house, tree, car):
        draw(pen)
    picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS).save(SAMPLES / "scene.png", optimize=True)


if __name__ == "__main__":
    main()
