"""The gate on made-up histories. A number is a night's time over the usual one."""

import random

from test_compare import NightsTest, row, slowed

HISTORIES = 400  # of each kind


def jittered(dice, levels):
    noise = dice.choice((0.005, 0.02, 0.04))
    return [level * dice.lognormvariate(0, noise) for level in levels]


# Each gives the nights, and last of all a night that is unchanged, and the level that a slowdown
# starts from.
def steady(dice):
    return [1] * dice.randint(4, 14), 1


def steps(dice):
    levels, level = [], 1
    for _ in range(dice.randint(2, 3)):
        level *= dice.choice((0.3, 0.5, 0.7, 0.8, 1.3, 2, 3))
        levels += [level] * dice.randint(3, 7)
    return [*levels, level], level


def drift(dice):
    rate = dice.uniform(0.97, 1.03)
    levels = [rate**night for night in range(dice.randint(6, 20))]
    return levels, levels[-1]


def one_wild_night(dice):
    levels = [1] * dice.randint(5, 12)
    levels[dice.randrange(len(levels))] = dice.choice((0.3, 0.6, 1.4, 2, 5, 50))
    return [*levels, 1], 1


def two_speeds(dice):
    slow = dice.uniform(1.2, 1.5)
    return [dice.choice((1, slow)) for _ in range(dice.randint(11, 20))], 1


class Histories(NightsTest):
    maxDiff = None

    def failing(self, histories):
        """Judges the last night of each, as a row of its own. Returns those that fail."""
        nights = [[] for _ in range(max(map(len, histories)))]
        for index, history in enumerate(histories):
            for night, factor in zip(reversed(nights), reversed(history)):
                night.extend(slowed([row("64x64x64", "fp32", label=index, threads=2)], factor))
        done = self.gate(
            [[row("8x8x8", "fp32"), *each] for each in nights[:-1]], nights[-1], code=1
        )
        names = [c.get("name") for c in done.xml.iter("testcase") if c.find("failure") is not None]
        return [histories[int(name.split('"')[1])] for name in names if '"' in name]

    def test_these_fail(self):
        histories = [
            [1] * 6 + [0.5] * 4 + [1],
            [1] * 6 + [0.5] * 4 + [2.5],
            [1] * 8 + [0.5] * 2 + [1],
            [1] * 6 + [0.8] * 4 + [1],
            [1] * 8 + [0.5, 0.58, 1],
            [1] * 7 + [0.5, 0.58, 0.65, 1],
            [1] * 6 + [2] * 4 + [2.5],
            [1, 1, 1, 1, 0.7, 0.7, 3, 0.7, 0.7, 1],
            [1] * 3 + [0.5] * 3 + [0.7] * 3 + [0.9],
            [1] * 9 + [2, 2],
            [1, 1, 5, 1, 1, 1.2],
            [1, 1.5, 1, 1.5, 1.5, 1, 1.5, 1.5, 2],
        ]
        self.assertCountEqual(self.failing(histories), histories)

    def test_these_pass(self):
        histories = [
            [1, 1.28, 1.1, 1.02, 1.22, 1.05, 1.29],
            [1] * 6 + [0.5] * 5,
            [1] * 6 + [2] * 5,
            [1] * 8 + [2, 2.25, 2.1],
            [1] * 3 + [0.5] * 5 + [1] * 3,
            [1, 1, 1, 1, 0.3, 1],
            [1, 1.5, 1, 1.5, 1, 1, 1, 1.5],
        ]
        self.assertEqual(self.failing(histories), [])

    def test_seeded_histories(self):
        for kind in (steady, steps, drift, one_wild_night, two_speeds):
            dice = random.Random(kind.__name__)
            drawn = [kind(dice) for _ in range(HISTORIES)]
            with self.subTest(kind.__name__):
                alarms = self.failing([jittered(dice, nights) for nights, _ in drawn])
                self.assertLessEqual(len(alarms), HISTORIES // 100, alarms)
                doubled = [jittered(dice, [*nights[:-1], 2 * level]) for nights, level in drawn]
                self.assertCountEqual(self.failing(doubled), doubled)
