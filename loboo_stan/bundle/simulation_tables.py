"""A simulation's nested results as flat rows, for baskets.csv and for DataFrames."""

from collections.abc import Iterator

from loboo_stan.baskets.table import Baskets
from loboo_stan.bundle.tables import Row, flat
from loboo_stan.records.simulation import Characteristics, SimulationResults


def scenario_rows(results: SimulationResults) -> Iterator[Row]:
    for scenario, models in results.simulation.items():
        for model, found in models.items():
            names: Row = {"scenario": scenario, "model": model, "engine": results.engines[model]}
            yield names | flat(found) | flat(found.diagnostics)


def basket_rows(results: SimulationResults, baskets: Baskets) -> Iterator[Row]:
    for scenario, models in results.simulation.items():
        yield from ({"scenario": scenario} | row for row in _by_model(models, baskets))


def curve_rows(results: SimulationResults, baskets: Baskets) -> Iterator[Row]:
    for point in results.curve:
        yield from ({"value": point.value} | row for row in _by_model(point.models, baskets))


def look_rows(results: SimulationResults) -> Iterator[Row]:
    for scenario, models in results.simulation.items():
        for model, found in models.items():
            for rates in found.baskets:
                names: Row = {"scenario": scenario, "model": model, "basket": rates.basket}
                yield from (names | flat(look) for look in rates.looks)


def _by_model(models: dict[str, Characteristics], baskets: Baskets) -> Iterator[Row]:
    for model, found in models.items():
        for rates, size in zip(found.baskets, baskets.size.tolist(), strict=True):
            names: Row = {"model": model, "basket": rates.basket, "size": size}
            counts: Row = {"trials": found.trials, "failed": found.failed, "exact": found.exact}
            yield names | counts | flat(rates)
