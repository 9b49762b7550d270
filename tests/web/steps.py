"""What a user does on the page."""

from playwright.sync_api import expect

CASE = {"age": 61, "marker": 9.5, "smoker": "yes", "site": "east"}
DESKTOP, PHONE = 1280, 390


def field(page, name):
    return page.get_by_label(name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def enter(page, record):
    for name, value in record.items():
        if name in ("smoker", "site"):
            field(page, name).select_option(value)
        else:
            field(page, name).fill(str(value))


def submit(page, record):
    press(page, "Clear")
    enter(page, record)
    press(page, "Predict")


def pick(page, model):
    page.locator("#model").select_option(model)


def upload(page, path):
    expect(page.locator("#upload")).to_be_visible()
    page.locator("#upload").set_input_files(path)


def unlock(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_label("API key").press("Enter")


def is_within_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
