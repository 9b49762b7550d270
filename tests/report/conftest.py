from browser import browser, draw_all, visit  # noqa: F401
