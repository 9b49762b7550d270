"""Markup in a column name, category, label or id stays text, in plots too."""

import pytest
from playwright.sync_api import expect

from support import mixed_table, run_cli, serving

# Short enough that no plot shortens them.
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
        expect(
            hover_text(page, page.locator("#map .trace").nth(3).locator(".point").last)
        ).to_contain_text(ID)

        page.get_by_label(NUMBER).fill("")
        page.get_by_label(NUMBER).press("Enter")
        expect(page.locator(".warning")).to_contain_text(f"{NUMBER} was not measured")
        page.get_by_role("button", name="Score a file").click()
        page.get_by_label("A CSV file").set_input_files(folder / "<u>.csv")
        expect(page.locator("#scored thead")).to_contain_text("probability_<b>low</b>")
        expect(page.locator(INJECTED)).to_have_count(0)

        page.get_by_label("Model").select_option("amounts")
        page.get_by_role("button", name="Try a case").click()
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

        assert ticks("Class balance", "y") == ticks("Confusion matrix", "x") == set(LABELS.values())
        assert ticks("Coverage", "y") == set(LABELS.values())
        assert ticks(f"distribution of {CATEGORY}", "x") == set(SITES.values())
        assert ticks("Correlation", "y") == {
            TARGET,
            NUMBER,
            CATEGORY,
            AMOUNT,
            "age",
            "smoker = yes",
        }
        assert ticks("Feature weights", "y") == {NUMBER, CATEGORY, AMOUNT, "age", "smoker"}
        expect(
            page.get_by_role("img", name="Plot: Feature weights").locator(".point")
        ).to_have_count(5)
        balance = page.get_by_role("img", name="Plot: Class balance")
        for bar, label in zip(
            balance.locator(".point path").all(), balance.locator("g.ytick").all(), strict=True
        ):
            expect(hover_text(page, bar)).to_contain_text(label.text_content())
        expect(page.locator(INJECTED)).to_have_count(0)

    with visit(f"{server.url}/?model=amounts&view=report") as page:
        draw_all(page)
        expect(page.get_by_role("img", name="Plot: The target").locator(".xtitle")).to_have_text(
            AMOUNT
        )
        expect(page.locator(".facts")).to_contain_text("<u>.csv")
        expect(page.locator(INJECTED)).to_have_count(0)
