"""A user's file of groups, as people and spreadsheets write it."""

from pathlib import Path

import pytest

from mdnb import MdnbError
from mdnb.datasets import load_dataset
from mdnb.scores.groups import groups_of

CLEAN = (
    "image,place\n0.png,café\n1.png,café\n2.png,café\n3.png,by day\n4.png,by day\n5.png,by day\n"
)
FORMS = {
    "title": "Places, by image\n\n" + CLEAN,
    "sep": "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "tabs": "\ufeff" + CLEAN.replace(",", "\t"),
    "quoted": CLEAN.replace("image,place", '"Image", "Place"'),
    "accent": CLEAN.replace("2.png,café", "2.png,cafe\u0301"),
    "case": CLEAN.replace("5.png,by day", "5.png,By\xa0 Day"),
    "empty cells": CLEAN.replace("\n", ",,\n") + ",,,\n",
}


def groups(dataset, text):
    Path("places.csv").write_bytes(text.encode())
    found = groups_of(load_dataset(dataset), "places.csv:place")
    return {group: "".join(sorted(names)) for group, names in found.items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_groups(dataset, form):
    assert groups(dataset, FORMS[form]) == {"by day": "345", "café": "012"}


FAULTS = {
    "no header row": CLEAN.replace("image,", "file,"),
    "twice": CLEAN.replace("place", "place,Place"),
    "more cells than columns": CLEAN.replace("by day", "day, indoors"),
    "Cannot read": CLEAN.replace("1.png,", '1.png,"'),
}


@pytest.mark.parametrize("message", FAULTS)
def test_an_ambiguous_file_is_refused(dataset, message):
    with pytest.raises(MdnbError, match=message):
        groups(dataset, FAULTS[message])
