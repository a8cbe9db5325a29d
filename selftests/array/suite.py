# SPDX-License-Identifier: MIT
"""The tests of distributed arrays that suit the tier in ARRAY_TEST_TIER."""

import sys
import unittest

import tap
from arrays import count_cards
from ranks import CardsOutOfReach, Example, OverTheNetwork, RankFailures, Ranks
from refusals import Refusals
from rig import TIER, private_broker
from sharing import BesideCupy, Sharing
from values import Conditions, Values

CLASSES = {
    "cpu": [Values, Conditions, Refusals, Sharing, Ranks, OverTheNetwork, RankFailures, Example],
    "cudasim": [Values, Conditions, Ranks, CardsOutOfReach],
    "gpu": [BesideCupy, Values, Conditions, Sharing, Ranks],
}


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, CLASSES[TIER]))


if TIER == "gpu" and not count_cards():
    print("1..0 # SKIP no CUDA driver, or no card")
    sys.exit()
with private_broker():
    tap.main()
