"""Orders, yes and no, limits, units, missing codes and codes that are no quantities."""

import random

import numpy as np
import pytest

from nearkin.errors import TableError
from nearkin.schema.boolean import Boolean, Flag
from nearkin.schema.notation import Notation
from nearkin.schema.ordered import Ordered
from nearkin.tables.infer.missing_codes import find_missing_codes
from nearkin.tables.infer.order import plain_order


def table(cells, name="v", delimiter=","):
    rows = [(name, "x", "label")]
    rows += [(f'"{cell}"', at * 7 % 13, "ab"[at % 2]) for at, cell in enumerate(cells)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "order",
    [
        "I|II|III|IV",
        "0|I|IIa|IIb|III|IX",
        "Stage 1|Stage 2|Stage 4",
        "T1|T2|T3",
        "None|Mild|moderate|SEVERE",
        "low|med|high|vhigh",
        "strongly_disagree|disagree|neutral|agree",
        "neg|trace|+|++",
        "<20|20-39|40 to 59|60+",
        "under 5 years|5-9 years|10 years and over",
        "(0,10]|(10,100]|(100,200]",
        "$9,999 or less|$10,000-$49,999|$50,000 or more",
        "2|3|4|5more",
    ],
)
def test_plain_orders(order):
    names = order.split("|")
    assert plain_order(sorted(names)) == plain_order(names[::-1]) == tuple(names)


@pytest.mark.parametrize(
    "names",
    [
        "low|high",
        "north|south|east",
        "I|V|X",
        "ward 1|ward 2|ward 3",
        "1-2|1-3|2-3",
        "0-0|1-0|2-1",
        "mild|severe|unknown",
        "1-2 days|3-4 weeks|5-6 months",
        "T1|N2|G3",
        "1a|1b|2a",
    ],
)
def test_orders_that_are_not_plain(names):
    assert plain_order(names.split("|")) is None


def test_an_order_can_be_given_or_declined(load):
    content = table(["b", "c", "A"] * 10)
    given = load(content, ordered={"V": ("c", "unused", "a", "b")})
    assert given.features[0].kind == Ordered(("c", "unused", "a", "b"))
    assert given.values[:3, 0].tolist() == [3, 0, 2]
    with pytest.raises(TableError, match="Column 'v', line 3: --ordered does not list"):
        load(content, ordered={"v": ("a", "b")})
    assert load(table(["I", "II", "III"] * 10), categorical=("v",)).schema.levels[0] == 3


def test_a_declared_range_is_kept_and_checked(load):
    content = table([*range(20, 40)] * 2 + [999] * 2)
    assert np.isnan(load(content, ranges={"v": (0, 120)}).values[-1, 0])
    wide = load(content, ranges={"v": (0, np.inf)})
    assert (wide.values[-1, 0], wide.features[0].kind.declared_range) == (999, (0, np.inf))
    with pytest.raises(TableError, match="Column 'v', line 13: the value is outside --range"):
        load(content, ranges={"v": (0, 30)})
    with pytest.raises(TableError, match="two kinds"):
        load(content, ranges={"v": (0, 30)}, categorical=("v",))


def test_all_words_for_yes_are_one_value(load):
    dataset = load(table(["yes", "No", "Y", "0", "TRUE", "No", "yes", "Checked"] * 3))
    assert dataset.features[0].kind == Boolean(("No", "yes"))
    assert dataset.values[:8, 0].tolist() == [1, 0, 1, 0, 1, 0, 1, 1]
    assert load(table([0, 1, ""] * 8)).features[0].kind == Flag()


@pytest.mark.parametrize(
    ("cells", "means"), [("no|yes|unsure", "yes"), ("F|M", None), ("0|1|many", None)]
)
def test_true_stands_only_for_a_category_that_means_it(load, cells, means):
    kind = load(table(cells.split("|") * 10)).features[0].kind
    assert kind.parse("true", Notation()) == (kind.categories.index(means) if means else -1)


@pytest.mark.parametrize("cells", [["<=50K", ">50K"], ["<5", ">10"], ["<1", "1", ">1"]])
def test_limits_that_name_groups_stay_apart(load, cells):
    assert set(load(table(cells * 10)).features[0].categories) == set(cells)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["5 kg", "10 kg", "20 KG"], [5, 10, 20]),
        (["1,5 mg/dL", "2 mg/dL", "<0,5 mg/dL", "7"], [1.5, 2, 0.5, 7]),
        (["1.234,50 €", "2.000 €"], [1234.5, 2000]),
        (["0 days 01:00:00", "1 days 00:00:30"], [3600, 86_430]),
        (["0 days 01:00:00", "0 days 00:00:30"], [3600, 30]),
        (["1", "1,5", "2", "2,5", "5"], [1, 1.5, 2, 2.5, 5]),
    ],
)
def test_amounts_are_numbers(load, cells, numbers):
    assert load(table(cells * 10, delimiter=";")).values[: len(cells), 0].tolist() == numbers


@pytest.mark.parametrize(
    ("usual", "extra", "codes"),
    [
        (range(18, 90), [999, 999, 998, 998], (998, 999)),
        (range(18, 90), [999], (999,)),
        (range(0, 90_000, 900), [-99, -99], (-99,)),
        (range(-5, 45), [-200] * 5, (-200,)),
        ([1, 2] * 9, [9, 9], (9,)),
        (range(30, 90), [999.9, 999.9, -9, -9], (-9, 999.9)),
        ([1, 2, 3, 4, 5] * 3, [77, 77, 99, 99], (77, 99)),
        (range(18, 90), [888, 888, 999, 999, *[-7, -8, -9] * 2], (-9, -8, -7, 888, 999)),
        (range(300), [-100] * 5, ()),
        (range(18, 95), [99, 99], ()),
        (range(0, 900, 9), [999, 999], ()),
        (range(-90, 90), [-99, -99], ()),
        ([0, 1, 2] * 9, [9], ()),
        ([0, 1] * 9, [-1] * 9, ()),
        ([0] * 20, [999] * 3, ()),
        (range(20), [500, 500], ()),
    ],
)
def test_missing_codes(usual, extra, codes):
    assert find_missing_codes(np.array([*usual, *extra, np.nan])) == codes


def test_a_class_of_999_is_no_class(load):
    content = "x,label\n" + "1,0\n2,1\n5,999\n" * 9
    assert load(content).target.labels == ("0", "1")
    assert len(load(content, numeric=("label",))) == 27


@pytest.mark.parametrize("cells", ["1|2|3|1,2|2,1|3,1", "1|2|3|1,2|2,3|None"])
def test_choices_in_any_order_or_beside_a_word(load, cells):
    assert load(table(cells.split("|") * 10)).schema.levels[0] == 6


def test_limits_that_meet_among_many_numbers_are_numbers(load):
    assert load(table(["<60", ">60", *range(20, 60)])).values[:3, 0].tolist() == [60, 60, 20]


def test_words_for_yes_are_merged_beside_a_third_answer(load):
    kind = (
        load(table(["Yes", "No", "Y", "N", "1", "0", "Unknown", "Yes", "No"] * 4)).features[0].kind
    )
    assert kind.categories == ("No", "Unknown", "Yes")


def test_f_is_no_only_beside_false(load):
    kinds = [load(table(cells * 9)).features[0].kind for cells in ([0, 1], "NY", ["FALSE", "TRUE"])]
    assert [kind.parse("F", Notation()) for kind in kinds] == [np.inf, -1, 0]


def test_numeric_keeps_a_code(load):
    assert load(table([*range(20, 40), 999] * 2), numeric=("v",)).values.max() == 999


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("ZIP", ["02139", "10001", "94110"]),
        ("icd9", [250.01, 410.9, 428]),
        ("siteCode", [3, 5, 8]),
        ("diag_1", [250, 410, 428]),
        ("reason", [*range(400, 430), "V57", "E888.1"]),
    ],
)
def test_codes_are_no_quantities(load, name, cells):
    dataset = load(table(cells * 10, name))
    assert dataset.schema.levels[0] == len(cells)
    assert "holds codes. --numeric" in dataset.provenance.notes[0]


@pytest.mark.parametrize(
    "name", ["age_at_diagnosis", "zip_median_income", "dx70_1948", "income_by_zip"]
)
def test_a_measurement_that_only_mentions_a_code_is_numeric(load, name):
    assert load(table([30, 50, 70] * 10, name)).schema.levels[0] == 0


def test_many_categories_are_kept_and_the_rare_ones_pooled(load):
    draw = random.Random(0)
    clinics = [f"clinic {draw.randrange(88)}" for _ in range(3000)]
    assert load(table(clinics, "clinic_name")).schema.levels[0] == 88
    assert "last_name" in load(table(clinics, "last_name")).provenance.left_out

    postcodes = [f"AB{int(1500 * draw.random() ** 1.5)} 1CD" for _ in range(12_000)]
    dataset = load(table(postcodes, "postcode"))
    kind = dataset.features[0].kind
    assert len(kind.categories) == 1000
    assert {*kind.categories[:-1], *kind.pooled} == set(postcodes)
    assert kind.parse_column(postcodes, Notation()).tolist() == dataset.values[:, 0].tolist()
    assert kind.parse("ZZ9 9ZZ", Notation()) == -1
