"""What a visitor does, each followed by a wait for the page to answer."""

from pathlib import Path

from playwright.sync_api import expect

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import settle


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("radio", name=name)).first.click()
    settle(page)


def by_menu(page, name):
    entry = PAGES[name]
    page.get_by_role("button", name=entry.section).click()
    page.get_by_role("menuitem", name=entry.title).click()
    expect(page.locator("h1")).to_have_text(entry.title)
    settle(page)


def open_in_place(page, address):
    """As a link inside the app does, which spares loading Streamlit again."""
    page.evaluate(
        "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')); }", f"/{address}"
    )
    name = address.partition("?")[0]
    expect(page.locator("h1")).to_have_text(PAGES[name].title if name else "Attention Lab")
    settle(page)


def back(page):
    page.go_back()
    settle(page)


def forward(page):
    page.go_forward()
    settle(page)


def reload(page):
    page.reload()
    settle(page)


def type_into(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Control+Enter")
    settle(page)


def upload(page, name, data):
    page.locator("input[type=file]").last.set_input_files({"name": name, "mimeType": "", "buffer": data})
    page.wait_for_timeout(500)
    settle(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return Path(started.value.path()).read_bytes()


def shared_link(page):
    press(page, "Share")
    link = page.get_by_test_id("stPopoverBody").locator("code").first.inner_text()
    page.keyboard.press("Escape")
    settle(page)
    return link


def painted(page):
    """What every view says it shows, once any below the first screen have been made."""
    if (unmade := page.locator("[data-view=unmade]")).count():
        unmade.scroll_into_view_if_needed()
        unmade.wait_for(state="detached")
        settle(page)
    return page.locator("[data-view]").evaluate_all("views => views.map(view => view.dataset.shows)")


def colours_on(canvas):
    return canvas.evaluate(
        "c => new Set(new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)).size"
    )


def readout(page, index=0):
    return page.locator("[data-view=head] .al-readout").nth(index)


def field(page, label):
    return page.get_by_label(label, exact=True)


def paste(page, label, text):
    field(page, label).evaluate(
        """(input, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            input.focus();
            input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
        }""",
        text,
    )


def row(page, table, index=0):
    return page.locator(f"table[data-id={table}] tbody tr").nth(index).locator("td")
