"""Markup in a column name, category, label or id stays text, in plots too."""

import re

import pytest
from playwright.sync_api import expect

from nearkin.report.figures import short_names
from support import mixed_table, run_cli, serving

NUMBER, CATEGORY, TARGET, AMOUNT = (
    "<img src=x onerror=f()>",
    "constructor",
    "<i>%{x}</i>",
    "</script><u>'\"&lt;",
)
SITES = {
    "east": "<a href='//x'>e</a>",
    "north": "%{y:.2f}",
    "south": "$x^2$ &amp;",
    "west": "__proto__",
}
LABELS = {"low": "<b>low</b>", "middle": "a<br>%{z}", "high": "<script>f()</script>"}
ID = "<s>id</s>"
INJECTED = "main :is(img, i, u, s, script, svg a, svg tspan[style])"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("hostile"), mixed_table(120)
    table = table.assign(
        site=table.site.map(SITES), grade=table.grade.map(LABELS), patient=ID + table.patient
    )
    table = table.rename(
        columns={"marker": NUMBER, "site": CATEGORY, "grade": TARGET, "cost": AMOUNT}
    )
    table.to_csv(folder / "<u>.csv", index=False)
    for name, target in ("labels", TARGET), ("amounts", AMOUNT):
        options = "--target", target, "--id", "patient", "--distance", "euclidean", "--name", name
        assert run_cli("train", folder / "<u>.csv", *options, "--models-dir", folder).code == 0
    with serving(folder) as server:
        yield server, folder


def hover_text(page, mark):
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator(".hovertext")


def test_on_the_page(visit, hostile):
    server, folder = hostile
    with visit(f"{server.url}/?model=labels") as page:
        page.locator("#examples button").first.click()
        expect(page.locator("#map .legendtext")).to_have_text(
            [*sorted(LABELS.values()), "Nearest 12", "This case"]
        )
        expect(page.locator("#question")).to_have_text(f"Predict {TARGET}")
        assert page.locator("#prediction").text_content() in LABELS.values()
        assert {NUMBER, CATEGORY, AMOUNT} < set(page.locator("#fields label").all_text_contents())
        assert {NUMBER, TARGET, AMOUNT} < set(
            page.locator("#neighbours thead th").all_text_contents()
        )
        assert set(SITES.values()) < set(page.locator("#fields option").all_text_contents())
        expect(page.locator("#neighbours tbody th").nth(1)).to_contain_text(ID)
        page.locator("#map").scroll_into_view_if_needed()
        expect(
            hover_text(page, page.locator("#map .trace").nth(3).locator(".point").last)
        ).to_contain_text(ID)

        expect(page.locator("#contributions")).to_contain_text(f"{NUMBER} = ")
        page.get_by_label(AMOUNT).fill("5000")
        page.get_by_label(AMOUNT).press("Enter")
        expect(page.locator("#answer")).to_contain_text(NUMBER)
        page.get_by_role("button", name="Score a file").click()
        page.get_by_label("A CSV file").set_input_files(folder / "<u>.csv")
        expect(page.locator("#scored tbody")).to_contain_text(ID)
        expect(page.locator("#scored tbody")).to_contain_text("<b>low</b> (")
        page.get_by_role("button", name="Drift").click()
        expect(page.locator("#drift")).to_contain_text(NUMBER)
        expect(page.locator(INJECTED)).to_have_count(0)

        page.locator("#model").select_option("amounts")
        page.get_by_role("button", name="Try a case").click()
        page.get_by_role("button", name=f"Typical for low {AMOUNT}").click()
        expect(page.locator("#map .cbtitle")).to_have_text(AMOUNT)


def test_in_the_report(visit, draw_all, hostile, tmp_path):
    server, folder = hostile
    assert (
        run_cli("report", "labels", "--models-dir", folder, "-o", tmp_path / "report.html").code
        == 0
    )
    with visit((tmp_path / "report.html").as_uri()) as page:
        draw_all(page)

        def ticks(title, axis):
            return set(
                page.get_by_role("img", name=f"Plot: {title}")
                .locator(f"g.{axis}tick")
                .all_text_contents()
            )

        def names(title):
            panel = page.locator("figure", has=page.get_by_role("heading", name=title))
            found = panel.locator("li > :first-child, tbody th").all_text_contents()
            return {re.sub(r"^\d+\.\s", "", each) for each in found}

        features = {NUMBER, CATEGORY, AMOUNT, "age"}
        assert names("Class balance") == names("Confusion matrix") == set(LABELS.values())
        assert names("Correlation") == {TARGET, *features, "smoker = yes"}
        assert names("Feature weights") == {*features, "smoker"}
        assert ticks("Coverage", "y") == set(short_names(list(LABELS.values())))
        assert ticks(f"distribution of {CATEGORY}", "x") == set(short_names(list(SITES.values())))
        expect(page.locator(INJECTED)).to_have_count(0)

    with visit(f"{server.url}/?model=amounts&view=report") as page:
        draw_all(page)
        expect(page.get_by_role("img", name="Plot: The target").locator(".xtitle")).to_have_text(
            AMOUNT
        )
        expect(page.locator(".facts")).to_contain_text("<u>.csv")
        expect(page.locator(INJECTED)).to_have_count(0)
