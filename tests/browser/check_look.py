"""Measures reports in Chromium: the first screen, a phone's width, and the text of every plot."""

import itertools
import json
import sys
from pathlib import Path

from devtools import chromium

MOST_WORDS = 150
LEAST_SCALE = 0.8  # of a picture, whose smallest text is 10 pixels high

FIRST_SCREEN = """(() => {
    const image = document.querySelector("img");
    const before = document.createRange();
    before.setStart(document.body, 0);
    before.setEndBefore(image);
    const box = image.getBoundingClientRect();
    return {
        words: before.toString().trim().split(/\\s+/).length,
        question: before.intersectsNode(document.querySelector("h1")),
        answer: before.intersectsNode(document.querySelector("h1 ~ p:not(.note)")),
        title: image.alt,
        bottom: box.bottom,
        scale: Math.min(box.width / image.naturalWidth, box.height / image.naturalHeight),
    };
})()"""

# The height of small letters: a line's own box takes in the room above and below them.
TEXT_BOXES = """(svg => {
    document.body.innerHTML = svg;
    const frame = document.querySelector("svg").getBoundingClientRect();
    const texts = [...document.querySelectorAll("text")];
    return texts.filter(text => text.textContent.trim()).map(text => {
        const box = text.getBoundingClientRect();
        const spare = Math.min(box.width, box.height) / 8;
        return {
            text: text.textContent,
            size: parseFloat(getComputedStyle(text).fontSize),
            left: box.left + spare, right: box.right - spare,
            top: box.top + spare, bottom: box.bottom - spare,
            inside: box.left >= frame.left - 1 && box.right <= frame.right + 1 &&
                    box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1,
        };
    });
})(%s)"""


def faults_of_page(browser, page):
    browser.open(page.as_uri(), 1366, 768)
    screen = browser.value(FIRST_SCREEN)
    if not (screen["question"] and screen["answer"] and "causes" in screen["title"]):
        yield f"it does not open with the question, the answer and the picture: {screen}"
    if screen["words"] > MOST_WORDS or screen["bottom"] > 768 or screen["scale"] < LEAST_SCALE:
        yield f"the first screen does not hold the picture: {screen}"

    browser.open(page.as_uri(), 390, 844)
    browser.value("dispatchEvent(new Event('beforeprint'))")  # opens every fold
    if browser.value("document.documentElement.scrollWidth") > 390:
        yield "it scrolls sideways on a phone"
    scales = browser.value("[...document.images].map(image => image.width / image.naturalWidth)")
    if min(scales) < 0.95:
        yield f"a phone shrinks a picture to {min(scales):.0%}"


def overlap(a, b):
    return (
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    )


def faults_of_picture(browser, picture):
    boxes = browser.value(TEXT_BOXES % json.dumps(picture.read_text(encoding="utf-8")))
    if len(boxes) < 5:
        yield "it has hardly any text"
    for box in boxes:
        if not box["inside"] or box["size"] < 10:
            yield f"{box['text']!r} is cut off or too small"
    for a, b in itertools.combinations(boxes, 2):
        if overlap(a, b):
            yield f"{a['text']!r} overlaps {b['text']!r}"


def faults_of(browser, folder):
    page = folder / "report.html"
    yield from (f"{page}: {fault}" for fault in faults_of_page(browser, page))
    browser.open("about:blank", 1366, 768)
    for picture in sorted(folder.glob("plots/*.svg")):
        yield from (f"{picture}: {fault}" for fault in faults_of_picture(browser, picture))


with chromium() as started:
    faults = [fault for name in sys.argv[1:] for fault in faults_of(started, Path(name).resolve())]
sys.exit("\n".join(faults) or 0)
