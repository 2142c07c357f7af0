from dataclasses import replace

import numpy as np
import pytest
import torch

from models.training import loop
from models.training.muon import Muon

DATA = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
SCHEDULE = loop.Schedule(6, 0.01, warm_up=2)


def run(data=DATA, schedule=SCHEDULE, decay=0.1, start=0, stop=False):
    """The final weights, and the steps that were taken."""
    torch.manual_seed(start)
    network, taken = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(4, 4)), []

    def loss(step, random):
        if stop and step == 4:
            raise KeyboardInterrupt
        taken.append(step)
        rows = torch.from_numpy(data[random.integers(len(data), size=8)])
        return {"error": (network(rows) - rows).square().mean()}

    optimisers = Muon([network[1].weight], decay), torch.optim.AdamW([network[1].bias])
    loop.train(network, optimisers, loss, schedule, {"rows": [data]})
    return torch.nn.utils.parameters_to_vector(network.parameters()), taken


@pytest.fixture(autouse=True)
def interrupted(monkeypatch, scratch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 3)
    with pytest.raises(KeyboardInterrupt):
        run(stop=True)


def test_an_interrupted_run_resumes_to_the_same_weights(monkeypatch, tmp_path):
    resumed, taken = run()
    monkeypatch.setattr(loop, "CHECKPOINTS", tmp_path / "empty")
    assert taken == [3, 4, 5]
    assert torch.equal(resumed, run()[0])


@pytest.mark.parametrize(
    "change",
    [{"data": DATA + (DATA.max() == DATA)}, {"schedule": replace(SCHEDULE, rate=0.02)}, {"decay": 0.2}, {"start": 1}],
    ids=["data", "schedule", "optimiser", "weights"],
)
def test_another_run_starts_afresh(change):
    assert run(**change)[1] == list(range(6))
