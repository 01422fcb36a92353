"""The figures by themselves, and what they show."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from scipy import stats

import loboo_stan
from loboo_stan.cli import execute
from loboo_stan.report import figures
from loboo_stan.report.sections.view import View
from loboo_stan.workflows.plots import Plots
from tests.report.analyses import bundle_of
from tests.simulation import helpers
from tests.workflows.test_format_1 import KEPT

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def view_of(name):
    bundle = bundle_of(name)
    return View.of(bundle.plan, bundle.baskets, bundle.results)


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


@pytest.mark.parametrize("name", [*figures.OF_ONE_MODEL, *figures.OF_ALL_MODELS])
def test_each_gives_a_figure_of_its_own_or_draws_into_the_users(name):
    plot = getattr(Plots(view_of("surprising")), name)
    own, theirs = plot("robust"), Figure()
    assert plot("robust", ax=theirs.subplots(1, 2)[1]) is theirs
    assert isinstance(own, Figure) and not theirs.axes[0].lines and theirs.axes[1].lines
    assert set("ABCDE" * (name != "tau")) <= texts(own) & texts(theirs)


def test_the_forest_plot_has_counts_estimates_the_whole_trial_and_a_new_basket():
    shown = texts(Plots(view_of("model_comparison")).forest())
    assert {"8/19", "36% (18 to 58)", "Whole trial", "18/84", "21% (13 to 32)"} <= shown
    assert {"New basket", "18% (1 to 76)", "Response rate (%)"} <= shown
    assert {"met", "not met ‡"} <= shown  # pooling would let every basket meet the rule


def test_the_shaded_tail_is_the_one_that_gives_the_p_value():
    view = view_of("surprising")
    plot = figures.predictive(view).plot
    assert plot.marked == [False] * 4 + [True]
    for shape, check in zip(plot.shapes, view.checks, strict=True):
        shaded = np.dot(shape.height, shape.tail)
        assert shaded == pytest.approx(min(check.p_lower, check.p_upper), abs=1e-4)


def test_a_continuous_distribution_is_drawn_as_its_density():
    shape = figures.predictive(view_of("worked_example")).plot.shapes[3]
    exact = stats.norm(0.1176, 1.5441**0.5).pdf(shape.x)
    assert np.divide(shape.height, max(shape.height)) == pytest.approx(
        exact / exact.max(), abs=2e-3
    )
    assert min(np.compress(shape.tail, shape.x)) == 2.2


def test_a_figure_that_cannot_be_had_is_refused_with_its_reason():
    with pytest.raises(loboo_stan.InputError, match="estimates no `tau`"):
        Plots(view_of("worked_example")).tau()
    with pytest.raises(loboo_stan.InputError, match='The plan has "primary"'):
        Plots(view_of("worked_example")).forest("other")


def test_the_command_writes_every_figure_even_of_format_1_and_overwrites_none(tmp_path, capsys):
    command = ["figures", str(KEPT / "bundle.zip"), "--out", str(tmp_path / "out")]
    assert execute([*command, "--format", "svg"]) == 0
    names = {path.stem for path in (tmp_path / "out").glob("*.svg")}
    assert names >= {"forest", "predictive", "held_out", "mid_p", "tau"}
    assert len(capsys.readouterr().out.splitlines()) == len(names)
    assert execute(command) == 2


def test_a_simulation_has_power_and_detection_curves(tmp_path):
    curve = {"scenario": "s", "basket": "1", "values": [0.2, 0.5, 0.8]}
    plan = helpers.plan([8] * 3, [0.2] * 3, simulation={"trials": 100, "curve": curve})
    result = loboo_stan.simulate(plan, out=tmp_path / "bundle", jobs=1)
    rates = result.curve.query("basket == '1'")
    for figure, field in (
        (result.plot.power, "success"),
        (result.plot.detection, "outside_interval"),
    ):
        drawn = [list(line.get_ydata()) for line in figure().axes[0].lines]
        assert pytest.approx(list(100 * rates[field])) in drawn
    paths = loboo_stan.write_figures(result.path, tmp_path / "out", format="tiff")
    assert [path.name for path in paths] == ["power.tiff", "detection.tiff", "scenario-s.tiff"]
    assert Image.open(paths[0]).size[0] == 3960
