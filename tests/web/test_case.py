"""One case on the page, in a real browser, against a real server."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

import nearkin
from support import mixed_table, serving
from web.steps import CASE, enter, field, is_within_the_screen, press, submit


def sent(page):
    return json.loads(shlex.split(page.locator("#curl").text_content())[-1])


def test_a_case_shows_what_the_api_answers(visit, server, proxy, width):
    def ask(path):
        return server.client.post(f"/models/mixed/{path}", json=CASE).json()

    answer, nearest = ask("explain"), ask("neighbors?k=12")["neighbors"]
    with visit(f"{proxy.url}?model=mixed", within=proxy.url, width=width) as page:
        submit(page, CASE)
        expect(page.locator("#prediction")).to_have_text(answer["prediction"])
        expect(page.locator("#prediction")).to_be_in_viewport()
        expect(page.locator("#answer")).to_contain_text(f"mixed, version {answer['version']}")
        bars = [text.split() for text in page.locator("#probabilities li").all_inner_texts()]
        shares = {label: float(share.strip("<>%")) / 100 for label, share in bars}
        assert shares == pytest.approx(answer["probabilities"], abs=0.0011)
        _, ruled_out = page.locator("#certainty b").inner_text().split("Ruled out:")
        assert {each for each in shares if each not in ruled_out} == set(answer["prediction_set"])

        effects = [f"{100 * each['effect']:+.1f}" for each in answer["contributions"]]
        expect(page.locator("#contributions li > :last-child")).to_have_text(
            [each.replace("-", "\N{MINUS SIGN}") for each in effects]
        )
        ids = ["This case", *(each["id"] for each in nearest)]
        expect(page.locator("#neighbours tbody th")).to_have_text(ids)
        carried = page.locator("#neighbours-summary").inner_text().split("%")[0].split()[-1]
        weight = sum(each["weight"] for each in nearest)
        assert float(carried) / 100 == pytest.approx(weight, abs=0.0006)
        for row, other in zip(page.locator("#neighbours tbody tr").all()[1:], nearest, strict=True):
            differs = [value not in (None, CASE[name]) for name, value in other["features"].items()]
            assert row.locator(".differs").count() == sum(differs)
        of_classes = [ask(f"neighbors?k=2&label={label}")["neighbors"] for label in shares]
        expect(page.locator("#by-class tbody th")).to_have_text(
            ["This case", *(each["id"] for two in of_classes for each in two)]
        )

        legend = ["high", "low", "middle", "Nearest 12", "This case"]
        expect(page.locator("#map .legendtext")).to_have_text(legend)
        expect(page.locator("#map .scatterlayer .point")).to_have_count(300 + 12 + 1)
        expect(page.locator("#curl")).to_contain_text(f"{proxy.url}models/mixed/predict")
        assert sent(page) == CASE
        assert not any("9.5" in url for url in page.requested)
        assert is_within_the_screen(page)

        field(page, "age").fill("62")
        expect(page.locator("#prediction, #contributions, #neighbours")).to_have_count(0)
        expect(page.locator("#map")).to_be_hidden()


def test_no_value_of_an_example_passes_for_the_patients(visit, server, width):
    patient = dict(list(server.example("wdbc", 1).items())[:12])
    with visit(f"{server.url}/?model=wdbc", width=width) as page:
        expect(page.locator("#fields input")).to_have_count(30)
        assert set(sent(page).values()) == {None}
        assert page.locator("#fields").evaluate("list => list.scrollHeight <= list.clientHeight")
        press(page, "Typical benign")
        expect(page.locator("#answer")).to_contain_text("Example, not a patient")

        enter(page, patient)
        assert {name: value for name, value in sent(page).items() if value} == patient
        press(page, "Predict")
        expect(page.locator("#prediction")).to_have_text("malignant")
        expect(page.locator("#answer")).to_contain_text("rests on 12 of 30 fields")
        expect(page.locator("#answer")).not_to_contain_text("Example")
        worth = server.client.post("/models/wdbc/explain", json=sent(page)).json()[
            "worth_measuring"
        ]
        expect(page.locator("#worth-measuring b")).to_contain_text(worth[0]["feature"])

        press(page, "Keep them, to try a variation")
        assert sent(page) == server.example("wdbc") | patient
        press(page, "Predict")
        expect(page.locator("#answer")).to_contain_text("Typical benign, with your changes")


def test_the_answer_is_in_plain_words_and_what_a_score_means_is_in_sight(visit, server, width):
    with visit(server.url, width=width) as page:
        expect(page.get_by_text("from 1 (normal) to 10").first).to_be_visible()
        press(page, "Typical benign")
        expect(page.locator("#certainty")).to_have_text(
            "Ruled out: malignant. Of cases that are malignant, up to about 1 in 100 are wrongly "
            "ruled out."
        )
        expect(page.locator("#answer h3")).to_have_text("Estimated probability")
        expect(page.locator("#neighbours-summary")).to_contain_text("of the vote")
        assert page.locator("main [title]").count() == 0
        submit(page, {"mitoses": 1})
        expect(page.locator("#certainty b")).to_have_text("Not settled: nothing is ruled out.")


def test_a_bare_label_an_operating_point_and_a_leak_are_spelt_out(visit, tmp_path):
    table = mixed_table(600).drop(columns="patient")
    table["Died"] = (table.pop("grade") == "high").astype(int)
    nearkin.train(table, "Died", sensitivity=0.9).save(tmp_path / "m.joblib")
    with serving(tmp_path) as server, visit(server.url) as page:
        press(page, "Typical Died = 0")
        expect(page.locator("#prediction")).to_have_text("Died = 0")
        threshold = server.client.get("/metrics").json()["threshold"]
        words = page.locator("#operating-point").inner_text()
        assert "to find about 90% of the cases that are Died = 1" in words
        assert f"probability of {100 * threshold:.1f}".removesuffix(".0") in words
        expect(page.locator("#leaks")).to_contain_text("Likely leak: 'cost'")


def test_every_bad_field_is_marked_and_a_decimal_comma_is_read(visit, server, width):
    typed = {
        "mean_radius": "big",
        "mean_texture": "9000",
        "mean_area": "1,234",
        "mean_perimeter": "90,5",
    }
    with visit(f"{server.url}/?model=wdbc", width=width) as page:
        submit(page, typed)
        expect(page.locator(".field .error")).to_have_text(
            [
                "Write one number. Leave it empty if it was not measured.",
                re.compile("outside its plausible range.*tick Extrapolate"),
                "This comma could mark decimals or thousands. Write 1.234 or 1234.",
            ]
        )
        expect(field(page, "mean_radius")).to_be_focused()
        expect(page.locator("#prediction")).to_have_count(0)
        assert sent(page)["mean_perimeter"] == 90.5
        for text in "1,234.5", "1.234,5":
            field(page, "mean_area").fill(text)
            assert sent(page)["mean_area"] == 1234.5
        expect(page.locator(".field .error")).to_have_count(2)


def test_a_regression_is_answered_by_keyboard_alone(visit, server, width):
    record = {"age": 61, "marker": 9.5, "smoker": "no", "site": None}
    answer = server.client.post("/models/costs/predict", json=record).json()
    with visit(f"{server.url}/?model=costs", width=width) as page:
        expect(field(page, "age")).to_be_visible()
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.dataset.feature") == "age":
                break
        for key in *"61", "Tab", *"9,5", "Tab", "ArrowDown", "Tab", "Tab", "Enter":
            page.keyboard.press(key)
        expect(page.locator("#neighbours thead")).to_contain_text("Adjusted to this case")
        shown = page.locator("#answer").inner_text().replace(",", "")
        assert shown.startswith(f"cost = {answer['prediction']:.0f}")
        assert "between {:.0f} and {:.0f}".format(*answer["interval"]) in shown


def test_extrapolation_is_for_one_case_of_one_model(visit, server):
    with visit(f"{server.url}/?model=costs") as page:
        tick = page.locator("#extrapolate")
        enter(page, {"age": 6100})
        tick.check()
        field(page, "age").press("Enter")
        expect(page.locator("#certainty")).to_contain_text("too far from the training data")
        expect(page.locator(".field .warning")).to_contain_text("Nothing can be ruled out")
        for model in "mixed", "costs":
            page.locator("#model").select_option(model)
            expect(page.locator("#question")).to_contain_text(
                "cost" if model == "costs" else "grade"
            )
            expect(tick).not_to_be_checked()
        for button in "Clear", "Typical for low cost":
            tick.check()
            press(page, button)
            expect(tick).not_to_be_checked()


@pytest.mark.parametrize(
    ("text", "record", "says"),
    [
        ("Site\tID\tAge\tMarker\tSmoker\nEast\tP1\t61\t9,5\tYes\n", CASE, "by its headings"),
        ("61\t9.5\tyes\teast\r\n", CASE, "in their order"),
        ("61\tNA\tY\t", CASE | {"marker": None, "site": None}, "in their order"),
        ("old;9,5;yes;moon\n", CASE | {"age": "old", "site": "moon"}, "in their order"),
        ("age\tmarker\n61\t<3", dict.fromkeys(CASE) | {"age": 61, "marker": "<3"}, "2 of the 4"),
        ("P1\t61\t9.5\tyes\teast", None, "5 cells, and the form 4 fields"),
        ("age\tmarker\tsmoker\tsite", None, "Paste one row of values"),
        ("61\t9.5\tyes\teast\n62\t9\tno\twest", None, "Paste one row of values"),
    ],
)
def test_a_pasted_row_fills_the_form(visit, server, text, record, says):
    refusals = [] if record else [422]
    with visit(f"{server.url}/?model=mixed", refusals=refusals) as page:
        press(page, "Typical low")
        page.get_by_label("paste a spreadsheet row").fill(text)
        expect(page.locator("#origin")).to_contain_text(says)
        assert sent(page) == (record or server.example("mixed", 1))  # A failure loses nothing.
