from loboo_stan.baskets import read_baskets
from tests.plan.helpers import mapping, parse

CLEAN = 'basket,events,n\nLung,8,19\n"Colon, left",0,10\nThyroïde,2,7\n'
EXPECTED = {"Lung": (8, 19), "Colon, left": (0, 10), "Thyroïde": (2, 7)}


def saved(folder, content, endpoint="binomial", *, data=None, **sections):
    """A plan whose table holds `content`, or is already there if that is None."""
    data = {"path": "t.csv"} | (data or {})
    if content is not None:
        (folder / data["path"]).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    return parse(mapping(endpoint, data=data, **sections), folder)


def read(*arguments, **keywords):
    return read_baskets(saved(*arguments, **keywords))


def pairs(baskets):
    return dict(zip(baskets.labels, zip(baskets.outcome, baskets.size, strict=True), strict=True))
