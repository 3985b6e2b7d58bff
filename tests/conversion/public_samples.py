"""Samples like those that the public networks in FP16BENCH_DATA were trained on."""

import numpy as np
from conversion.network import magika_features
from conversion.texts import BATCHES

SENTENCES = [text for batch in BATCHES for text in batch]
# A line of each of eight kinds of file. The project's own files would change under the test.
LINES = [
    '{{"id": {n}, "text": "{text}"}},',
    "{text}",
    'static int f{n}(int x)\n{{\n    return puts("{text}") + x * {n};\n}}\n',
    '{n},"{text}",0.{n}',
    '<li><a href="page{n}.html">{text}</a></li>',
    "def f{n}(x):\n    # {text}\n    return x + {n}\n",
    'if [ -e file{n} ]; then\n    echo "{text}"\nfi',
    "# {text}\n[part {n}]\nsize = {n}\n",
]


def picture(dice, height, width):
    """From 0 to 255: a photograph's spectrum, in which amplitude falls as frequency rises."""
    rows, columns = np.meshgrid(np.fft.fftfreq(height), np.fft.fftfreq(width), indexing="ij")
    noise = dice.normal(size=(1, height, width)) + 0.4 * dice.normal(size=(3, height, width))
    waves = np.fft.ifft2(np.fft.fft2(noise) / np.hypot(rows, columns).clip(1 / height) ** 1.3).real
    return (120 + 55 * waves / waves.std()).clip(0, 255).round().astype(np.float32)[None]


def handwriting(dice):
    """White strokes on black."""
    corners = dice.uniform(6, 22, (4, 2))
    points = np.concatenate([np.linspace(a, b, 20) for a, b in zip(corners, corners[1:])])
    distances = np.linalg.norm(np.indices((28, 28)).T[:, :, None] - points, axis=-1).min(axis=-1)
    return (255 * (2 - distances).clip(0, 1)).astype(np.float32)[None, None]


def vowel(dice, number):
    """A pitch with its harmonics, at either of the rates that have a branch of the network."""
    rate, length = (8000, 288) if number % 2 else (16000, 576)
    pitches = dice.uniform(100, 220) * np.arange(1, 16)[:, None]
    waves = np.sin(2 * np.pi * pitches * np.arange(length) / rate + dice.uniform(0, 6, (15, 1)))
    sound = 0.05 * (waves / (1 + ((pitches - 600) / 400) ** 2)).sum(axis=0)
    return {
        "input": dice.normal(sound, 0.003).astype(np.float32)[None],
        "sr": np.array(rate),
        "state": np.zeros((2, 1, 128), np.float32),
    }


def text_file(dice, number):
    lines = [LINES[number].format(n=dice.integers(1000), text=text) for text in SENTENCES]
    return magika_features("\n".join(lines).encode())


def embeddings(dice, number):
    return {"x": dice.normal(size=(2, 12 + 4 * number, 32)).astype(np.float32)}


SAMPLERS = {
    "cifar_classifier": lambda dice, number: {"modelInput": picture(dice, 32, 32) / 127.5 - 1},
    "magika_v3_3": text_file,
    "mnist": lambda dice, number: {"Input3": handwriting(dice)},
    "silero_vad_op18_ifless": vowel,
    "tf_op13_ir7": embeddings,
    "tf_op21_ir10": embeddings,
    "ultraface_slim320": lambda dice, number: {"input": (picture(dice, 240, 320) - 127) / 128},
    "yunet_n_dynamic": lambda dice, number: {"input": picture(dice, 64, 96)},
}


def samples_for(name):
    dice = np.random.default_rng(1)
    return [SAMPLERS[name](dice, number) for number in range(len(LINES))]
