"""A comparison as one self-contained web page."""

from base64 import b64encode
from html import escape
from io import BytesIO
from pathlib import Path
from string import Template

from PIL import Image

from picosr.report.comparison import Comparison, Panel


def _image(panel: Panel) -> str:
    file = BytesIO()
    Image.fromarray(panel.pixels).save(file, "PNG", compress_level=3)
    return (
        f'<img alt="{escape(panel.label)}" src="data:image/png;base64,{b64encode(file.getvalue()).decode()}">'
    )


def _option(panel: Panel, number: int, selected: bool) -> str:
    text = f"{number}. {panel.label}" + (f" ({panel.score_text})" if panel.score else "")
    return f"<option{' selected' if selected else ''}>{escape(text)}</option>"


def build_page(comparison: Comparison) -> str:
    """The page. It opens with the input on the left and the last model on the right."""
    panels = [comparison.given, *comparison.answers, *filter(None, [comparison.truth])]

    def options(selected: Panel) -> str:
        return "".join(_option(panel, number, panel is selected) for number, panel in enumerate(panels, 1))

    here = Path(__file__)
    return Template(here.with_suffix(".html").read_text("utf-8")).substitute(
        title=escape(comparison.title),
        left=options(comparison.given),
        right=options(comparison.answers[-1]),
        images="\n".join(map(_image, panels)),
        script=here.with_suffix(".js").read_text("utf-8"),
    )
