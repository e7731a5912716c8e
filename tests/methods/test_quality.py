"""Floors on what each method learns. Each lies above what it scores with either of its parts switched off."""

import planted
import pytest

import nearsay

FLOORS = [
    ({"method": "spectral", "dim": 48}, {"topic": 0.99, "class": 0.99, "suffix": 0.72}),
    ({"method": "dvrs"}, {"topic": 0.96, "class": 0.97}),
    ({"method": "dvrs", "binding": "convolution"}, {"topic": 0.96, "class": 0.97}),
    ({"method": "ri"}, {"topic": 0.96, "class": 0.68}),
    ({"method": "ri", "order": "position"}, {"topic": 0.9, "class": 0.98}),
    ({"method": "beagle"}, {"topic": 0.8, "class": 0.99}),
]


@pytest.mark.parametrize(("settings", "floors"), FLOORS, ids=str)
def test_planted_structure_is_found(settings, floors):
    found = planted.scores(nearsay.train(planted.text(8000), **settings).vectors)
    assert {name: found[name] for name, floor in floors.items() if found[name] < floor} == {}
