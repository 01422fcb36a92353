from loboo_stan.baskets import from_csv, read_baskets, to_csv
from tests.plan.helpers import MU, TAU, mapping, parse

CONTROL = {"priors": {"mu": MU, "tau": TAU, "control": MU}}
CLEAN = 'basket,events,n\nLung,8,19\n"Colon, left",0,10\nThyroïde,2,7\n'
EXPECTED = {"Lung": (8, 19), "Colon, left": (0, 10), "Thyroïde": (2, 7)}


def saved(folder, content, endpoint="binomial", *, data=None, **sections):
    """A plan whose table holds `content`, or is already there if that is None."""
    data = {"path": "t.csv"} | (data or {})
    if content is not None:
        (folder / data["path"]).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    plan = mapping(endpoint, data=data, **sections)
    return parse(plan | ({"endpoint": endpoint} if isinstance(endpoint, dict) else {}), folder)


def read(*arguments, **keywords):
    return read_baskets(saved(*arguments, **keywords))


def round_trip(plan_file):
    """The plan's baskets, which a bundle's data.csv gives back to the bit."""
    baskets = read_baskets(plan_file)
    again = from_csv(plan_file.plan, to_csv(plan_file.plan, baskets))

    def bits(table):
        control = vars(table.control).values() if table.control else ()
        columns = (table.outcome, table.size, *control, *table.descriptives.values())
        return table.labels, list(table.descriptives), [repr(c.tolist()) for c in columns]

    assert bits(again) == bits(baskets)
    return baskets


def pairs(baskets):
    return dict(zip(baskets.labels, zip(baskets.outcome, baskets.size, strict=True), strict=True))
