"""Jobs that people do in a hurry, beyond those of the random walk."""

from playwright.sync_api import expect

from attention_core.io.lessons import Choice
from tests.browser.actions import field, open_in_place
from tests.browser.scenes import named_in, stored_lesson

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_slow_machine_drops_no_key(hurry):
    hands = hurry("mouse", "hand_lab")
    page = hands.page
    page.locator("[data-view=editor]").evaluate("view => { view.dataset.first = true }")
    field(page, "X row 1 column 1").focus()
    for key in ("4", "Tab", "5", "Tab", "Tab", "6", "Tab", "7", "Tab", "Tab", "8", "Tab", "2", "Tab"):
        page.keyboard.press(key, delay=40)
    page.get_by_role("slider", name="The vector of “mat”").focus()
    for _ in range(15):
        page.keyboard.press("ArrowLeft", delay=40)
    hands.rest()
    assert named_in(page.url, "x") == "4,5;6,7;-7,2"
    expect(page.locator("[data-view=editor][data-first]")).to_have_count(1)

    open_in_place(page, "multi_head")  # each width makes Heads a new widget
    for width, heads, pause in (("12", "3", 0), ("16", "4", 1500)):
        hands.type("Width", width)
        hands.type("Heads", heads)
        page.wait_for_timeout(pause)
        page.keyboard.press("Tab")
        hands.rest()
        assert [named_in(page.url, name) for name in ("width", "heads")] == [width, heads]


def test_a_teacher_types_a_choice_and_a_student_their_name(hurry):
    hands = hurry("touch", "masks")
    page = hands.page
    hands.press("Add to my lesson")
    hands.type("Note", "Look")
    hands.press(page.get_by_role("radio", name="Multiple choice"))
    hands.type("The question", "Which?")
    hands.type("Choices, one on each line", "Up \nDown")
    hands.press(page.get_by_role("combobox", name="The right choice"))
    page.get_by_role("option", name="Down").tap()  # which waits until the list can be seen
    hands.type("Explanation, shown after the answer", "So")
    hands.press("Add this view")
    expect(page.get_by_text("now stop 1 of your lesson")).to_be_visible()
    hands.rest()
    [stop] = stored_lesson(page).stops
    assert (stop.note, stop.question) == ("Look", Choice("Which?", ("Up", "Down"), 1, "So"))

    open_in_place(page, "lessons?lesson=newcomer")
    hands.type("Your name", "Aiko")
    assert "Name: Aiko" in hands.download("My record").decode()


def test_a_click_on_a_model_page_is_about_the_text_just_typed(hurry):
    hands = hurry("mouse", "compare_heads", model=MINILM)
    page = hands.page
    hands.type("Panel B", "Cats purr")
    hands.press(page.get_by_role("button", name="Inspect head").nth(1))
    page.wait_for_url("**/inspect_heads?*", timeout=120_000)
    hands.rest()
    expect(field(page, "Text")).to_have_value("Cats purr")

    hands.type("Text", "Owls hoot at night")  # the word that is pressed belongs to the old text, and the head to both
    hands.press(page.locator("[data-view=head] button.al-token").nth(1))
    hands.rest()
    assert named_in(page.url, "text") == "Owls hoot at night"
    before = page.url
    hands.press(page.locator("[data-view=head] button.al-token").nth(1))
    hands.rest()
    assert page.url != before

    open_in_place(page, "follow_sentence?text=The+cat+sat+on+the")
    bar = page.locator(".al-journey-bar").first
    word = bar.locator("bdi").inner_text().strip("␣ ")
    bar.dblclick()
    hands.rest()
    expect(field(page, "Text")).to_have_value(f"The cat sat on the {word}")
    hands.type("Text", "Dogs like")
    hands.press(bar)
    hands.rest()
    expect(field(page, "Text")).to_have_value("Dogs like")

    menu = page.get_by_role("combobox", name="Model")
    for name, leave in (("a/b--c", page.locator("h1").click), ("d/e--f", lambda: menu.press("Tab"))):
        menu.click()
        hands.retype(name)  # no valid id, so nothing is downloaded
        leave()
        hands.rest()
        assert named_in(page.url, "model") == name
