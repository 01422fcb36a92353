"""Draw the README's figure, the first of its report: `python -m tests.docs.make_figure BUNDLE`."""

import sys
from pathlib import Path

from loboo_stan.bundle import open_bundle
from loboo_stan.report import analysis
from loboo_stan.report.document import Figure
from loboo_stan.report.drawing.images import draw, isolated_style

if __name__ == "__main__":
    blocks = analysis.document(open_bundle(sys.argv[1])).blocks
    with isolated_style():
        drawing = draw(next(block for block in blocks if isinstance(block, Figure)), "png")
    (Path(__file__).parents[2] / "docs/held-out.png").write_bytes(drawing.images[0].content)
