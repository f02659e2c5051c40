"""A small SVG canvas. Its pictures go into both the HTML and the PDF."""

from collections.abc import Callable, Iterable

from markupsafe import Markup

INK, MUTED, RULE = "#1d2733", "#5b6673", "#d5dae0"
REAL, SYNTHETIC = "#2f6690", "#d9822b"
_LETTER_WIDTH = 0.56  # of the font's size, on the wide side


def printable(text: str) -> str:
    """Without control characters, which XML forbids and which can reverse the text around them."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (value - low) / ((high - low) or 1) * (end - start)


class Canvas:
    def __init__(self, width: float, height: float, title: str) -> None:
        self._opening = Markup(
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0:g} {1:g}" width="{0:g}"'
            ' height="{1:g}" role="img" aria-label="{2}" font-size="11" fill="{3}">'
        ).format(width, height, printable(title), MUTED)
        self._shapes: list[str] = []

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        self.boxes([(x, y, width, height)], fill)

    def boxes(self, boxes: Iterable[tuple[float, float, float, float]], fill: str) -> None:
        path = "".join(f"M{x:.1f} {y:.1f}h{w:.1f}v{h:.1f}h{-w:.1f}z" for x, y, w, h in boxes)
        self._shapes.append(f'<path d="{path}" fill="{fill}"/>')

    def line(
        self,
        points: Iterable[tuple[float, float]],
        colour: str,
        width: float = 1,
        fill: str = "none",
    ) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = f'fill="{fill}" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"'
        self._shapes.append(f'<polyline points="{path}" {style}/>')

    def dot(self, x: float, y: float, colour: str, radius: float = 3) -> None:
        self._shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{colour}"/>')

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "start",
        room: float = 600,
        upright: bool = False,
    ) -> None:
        """Text that is too long for `room` loses its middle, and shows in full on hovering."""
        whole, most = text, int(room / (11 * _LETTER_WIDTH))
        if len(text) > most:
            text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
        place = f"translate({x:.1f} {y:.1f}){' rotate(-90)' if upright else ''}"
        tip = "" if text == whole else Markup("<title>{}</title>").format(printable(whole[:200]))
        element = Markup('<text transform="{}" text-anchor="{}">{}{}</text>')
        self._shapes.append(element.format(place, anchor, tip, printable(text)))

    def finish(self) -> Markup:
        return Markup("".join([self._opening, *self._shapes, "</svg>"]))
