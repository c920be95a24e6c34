"""The mapping editor in a browser, against the installed command."""

import tomllib

import pytest

from tests.support import eventually

SHOW = """\
# Saturday.
harmony = "off"

[[mapping]]
signal = "pitch"
osc = {port}
address = "/note"
range = [0, 127] # As played.

[preset.blues]
mapping = []
"""


@pytest.fixture
def config(tmp_path, osc):
    (path := tmp_path / "show.toml").write_text(SHOW.format(port=osc.port))
    return path


@pytest.fixture
def editor(start, new_page):
    def editor(*arguments, **options):
        show, page = start(*arguments), new_page(**options)
        page.goto(f"http://127.0.0.1:{show.port}/")
        page.wait_for_selector("#edit")  # It is shown once the show has said that we may play.
        page.press("#edit", "Enter")
        page.wait_for_selector("#signal-list .row")
        page.show = show
        return page

    return editor


def says(page, selector, words):
    page.locator(selector, has_text=words).wait_for()


def row(page, name):
    return page.locator("#lists").get_by_role("button", name=name, exact=True)


def test_a_mapping_is_turned_and_saved_by_keyboard_alone(editor, config, osc):
    page, written = editor("--config", config), config.read_text()
    page.keyboard.press("a")
    assert osc.next("/note").params == [60]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    says(page, "#scope-out", "Sent 60")

    page.get_by_label("Send from", exact=True).press("End")
    assert osc.next("/note").params == [127]
    says(page, "#save-state", "not yet saved in show.toml")
    page.press("#save", "Enter")
    says(page, "#save-state", "As saved")
    assert config.read_text() == written.replace("[0, 127]", "[127, 127]")

    page.fill("#mapping-form [name=address]", "/never")
    page.keyboard.press("Escape")
    eventually(lambda: page.input_value("#mapping-form [name=address]") == "/note")

    page.press("#wiggle", "Enter")  # It is still the chosen one.
    page.wait_for_selector("#wiggle[aria-pressed=true]")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.textContent").startswith("pitch → /note")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.id") == "edit"

    page.select_option("#preset", "blues")
    page.show.wait_for("preset: blues")
    config.write_text('"<b>loud</b>" = 1')
    says(page, "#mistake", "unknown key '<b>loud</b>'")
    page.goto(page.url + "?view=stage")
    page.wait_for_selector("#connection[data-state=Live]", state="attached")
    assert "loud" not in page.inner_text("body")


def test_a_formula_is_written_and_sent_from_a_phone_with_no_file(editor, osc):
    page = editor("--harmony", "off", width=320, height=568, has_touch=True, is_mobile=True)
    page.fill("#finder input", "twice")
    page.tap("#finder button")
    formula = page.locator("[name=formula]")
    formula.fill("2 * pich")
    formula.press("Enter")
    says(page, "#formula-form .mistake", "did you mean 'pitch'")
    assert formula.input_value() == "2 * pich"
    formula.fill("pitch / 120")
    page.fill("[name=about]", about := "<img src=x> half")
    page.fill("#osc-form [name=osc]", str(osc.port))
    says(page, "#chosen-about", about)
    assert page.locator("#chosen .mistake").count() == 0

    page.tap("#osc-form button")
    says(page, "#chosen-name", "twice → /twice")
    page.keyboard.press("a")
    assert osc.next("/twice").params == [0.5]
    for box in ("html", "#chosen"):
        assert page.eval_on_selector(box, "(box) => box.scrollWidth <= box.clientWidth")

    page.tap("#back")
    page.tap("#keeping summary")
    assert tomllib.loads(page.input_value("#kept")) == {
        "signal": {"twice": {"formula": "pitch / 120", "about": about}},
        "mapping": [{"signal": "twice", "address": "/twice", "osc": osc.port}],
    }


def test_a_drag_ends_where_the_hand_left_it(editor, config, osc):
    page = editor("--config", config, width=740, height=560)
    page.keyboard.press("a")
    row(page, "pitch → /note").click()
    slider = page.get_by_label("Send to", exact=True)
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] - 5, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] - 20, middle, steps=12)
    page.mouse.up()
    values = []
    eventually(lambda: values.extend(osc.next("/note").params) or values[-1] == 0)
    assert values == sorted(values, reverse=True)
    page.click("#revert")
    assert osc.next("/note").params == [60]
    eventually(lambda: page.get_by_label("Send to, typed").input_value() == "127")


def test_readings_do_not_pile_up_in_a_hidden_tab(editor):
    page = editor()
    points = page.evaluate("""async () => {
        const { Scope } = await import("./editor/scope.js");
        const { Surface } = await import("./surface.js");
        const scope = new Scope({ resolution: 1 });
        let [now, points] = [0, 0];
        performance.now = () => 1000 * now;
        for (; now < 3600; now++) scope.add(0.5); // A hidden tab has no frames.
        Surface.prototype.frame = (paint) => paint();
        CanvasRenderingContext2D.prototype.lineTo = () => points++;
        scope.draw(now, [0, 1]);
        return points;
    }""")
    assert 0 < points < 30
