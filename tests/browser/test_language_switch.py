from playwright.sync_api import expect

from benchmarks import harness


def is_in(page, code, title):
    expect(page.locator("html")).to_have_attribute("lang", code)
    expect(page.locator("h1")).to_have_text(title)
    harness.settle(page)


def test_the_switch_loses_nothing_and_is_remembered(server, open_url):
    page = open_url(server.address("masks"), locale="ja-JP", viewport=harness.PHONE)
    is_in(page, "ja", "マスク")
    assert "lang=" not in page.url  # the browser's language is nobody's choice
    expect(page.locator("[data-lead]")).to_contain_text("重み")

    page.locator(".st-key-show_code summary").click()
    harness.settle(page)
    page.get_by_role("textbox").first.fill("one two three")  # and not yet sent
    page.get_by_role("button", name="English").click()
    is_in(page, "en", "Masks")
    expect(page.get_by_role("textbox", name="Words")).to_have_value("one two three")
    expect(page.locator("[data-lead]")).to_contain_text("Weights")
    expect(page.get_by_test_id("stCode").first).to_be_visible()

    page.go_back()  # undoes the typing, and not the switch
    expect(page.get_by_role("textbox", name="Words")).not_to_have_value("one two three")
    is_in(page, "en", "Masks")
    page.reload()
    is_in(page, "en", "Masks")
    page.goto(server.address("multi_head"))
    is_in(page, "en", "Multi-head")


def test_a_links_language_follows_the_visitor_and_reaches_streamlits_own_words(visit):
    page = visit(lang="ja")
    page.locator(".al-cards a[href$=masks]").click()
    is_in(page, "ja", "マスク")
    page.locator(".st-key-share button").first.click()
    expect(page.get_by_test_id("stCode").first).to_contain_text("lang=ja")
    expect(page.get_by_test_id("stFileUploaderDropzone")).not_to_contain_text("per file")
