"""The endpoint that a plan chooses, by its type, its scale and its prior for control arms."""

from copy import copy
from dataclasses import replace

from loboo_stan.endpoints import ENDPOINTS, WITH_CONTROL_ARM, Endpoint
from loboo_stan.endpoints.conjugate_priors import Conjugate, conjugate_of
from loboo_stan.endpoints.ratio import Ratio
from loboo_stan.plan.schema import Plan


def endpoint_of(plan: Plan) -> Endpoint:
    stated = plan.endpoint
    found = ENDPOINTS[stated.type]
    if stated.type == Ratio.name and stated.scale == "ratio":
        found = Ratio()
    elif stated.type in WITH_CONTROL_ARM and next(iter(plan.models.values())).priors.control:
        found = WITH_CONTROL_ARM[stated.type]
    if stated.type == "binomial" and plan.decision and plan.decision.better == "lower":
        found = copy(found)  # what is better when rarer is no response
        mean = found.wording.mean.replace("response", "event")
        found.wording = replace(found.wording, outcome="events", mean=mean)
    return found if stated.name is None else found.called(stated.name)


def conjugate_for(plan: Plan) -> Conjugate:
    return conjugate_of(endpoint_of(plan), plan.endpoint.patient_sd)
