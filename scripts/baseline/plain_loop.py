"""A plain cmdstanpy refit loop, with its defaults. Prints the log scores as JSON.

usage: plain_loop.py EXECUTABLE DATA_CSV SEED
"""

import json
import logging
import sys

import cmdstanpy
import numpy as np

executable, table, seed = sys.argv[1:]
logging.disable()
responders, patients = np.loadtxt(table, int, delimiter=",", skiprows=1, usecols=(1, 2)).T
model = cmdstanpy.CmdStanModel(exe_file=executable)
scores = []
for hidden in [[], *([row] for row in range(len(patients)))]:
    data = {
        "baskets": len(patients) - len(hidden),
        "responders": np.delete(responders, hidden),
        "patients": np.delete(patients, hidden),
        "hidden_responders": responders[hidden].sum(),
        "hidden_patients": patients[hidden].sum(),
    }
    draws = model.sample(data, seed=int(seed), show_progress=False).stan_variable("score")
    scores.append(float(np.log(np.exp(draws).mean())))
print(json.dumps(scores[1:]))
