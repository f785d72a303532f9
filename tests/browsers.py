"""One way to drive a page in Chromium, by Playwright, and in a stock Firefox, which only Selenium can drive."""

import contextlib
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

DESKTOP, PHONE = (1280, 800), (390, 800)
ZOOMED = (640, 360)  # a window of 1280 by 720 at 200%
MARKER = re.compile("[●★+×]\N{NO-BREAK SPACE}")


class Tab:
    """Elements are named by CSS selectors. Input is real: the browser gets it as from a mouse, finger or keyboard."""

    def on(self, selector, function, *arguments):
        """What a JavaScript function makes of the first such element."""
        return self.run(
            f"(selector, ...rest) => ({function})(document.querySelector(selector), ...rest)", selector, *arguments
        )

    def each(self, selector, function):
        return self.run(f"(selector) => [...document.querySelectorAll(selector)].map({function})", selector)

    def texts(self, selector):
        """Of those that are shown."""
        shown = self.each(selector, "(own) => own.checkVisibility() ? own.textContent : null")
        return [" ".join(MARKER.sub("", text).split()) for text in shown if text is not None]

    def text(self, selector="main"):
        return " ".join(self.on(selector, "(own) => own.innerText").split())

    def first_screen(self):
        """The words that are in view, without those of the charts."""
        return self.run("""() => {
            const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
            const range = new Range();
            let words = "";
            while (walker.nextNode()) {
                range.selectNode(walker.currentNode);
                const {top, bottom, height} = range.getBoundingClientRect();
                if (height && top >= 0 && bottom <= innerHeight && !walker.currentNode.parentElement.closest("svg"))
                    words += " " + walker.currentNode.data;
            }
            return words.replace(/\\s+/g, " ").trim();
        }""")

    def in_view(self, selector):
        """For each such element, whether it is wholly in the window with nothing over its middle."""
        return self.each(
            selector,
            """(own) => {
            const {left, top, right, bottom} = own.getBoundingClientRect();
            return left >= 0 && top >= 0 && right <= innerWidth + 1 && bottom <= innerHeight + 1
                && own.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
        }""",
        )

    def style(self, selector, name):
        return self.on(selector, "(own, name) => getComputedStyle(own)[name]", name)

    def scroll_to(self, selector, block="center"):
        self.on(selector, "(own, block) => own.scrollIntoView({block, inline: 'nearest'})", block)

    def place(self, selector, x=0.5, y=0.5):
        """A point of the element, which is brought into view."""
        if not self.in_view(selector)[0]:
            self.scroll_to(selector)
        box = self.on(selector, "(own) => own.getClientRects()[0].toJSON()")
        return box["left"] + x * box["width"], box["top"] + y * box["height"]

    def click(self, selector):
        self.point(*self.place(selector), press=True)

    def focus(self, selector):
        self.on(selector, "(own) => own.focus()")

    def copied(self, selector):
        """The rows and cells that a spreadsheet would get, by way of the clipboard."""
        self.on(selector, "(own) => { document.activeElement.blur(); getSelection().selectAllChildren(own) }")
        self.press("c", control=True)
        self.run("() => document.body.appendChild(document.createElement('textarea')).focus()")
        self.press("v", control=True)
        text = self.on("textarea", "(own) => { own.remove(); return own.value }")
        return [[cell.strip() for cell in line.split("\t")] for line in text.splitlines() if line.strip()]

    def serious_violations(self):
        from axe_playwright_python.base import AXE_SCRIPT

        self.run(
            "(source) => { document.head.appendChild(document.createElement('script')).text = source }", AXE_SCRIPT
        )
        return self.run("""async () => (await window.axe.run({resultTypes: ["violations"]})).violations
            .filter(({impact}) => ["serious", "critical"].includes(impact))
            .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)""")


class ChromiumTab(Tab):
    def __init__(self, browser):
        self.browser, self.page, self.scripts = browser, None, None
        self.events = []  # the requests and the scripts' errors since `open`

    def open(self, path, size=DESKTOP, dark=False, forced_colours=False, scripts=True):
        if scripts != self.scripts:
            self.close()
            self.page, self.scripts = self.browser.new_page(java_script_enabled=scripts, has_touch=True), scripts
            self.page.on("request", lambda request: self.events.append(request.url))
            self.page.on("pageerror", lambda error: self.events.append(error))
        self.page.goto("about:blank")
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.emulate_media(
            color_scheme="dark" if dark else "light", forced_colors="active" if forced_colours else "none"
        )
        self.events.clear()
        self.page.goto(path.as_uri())
        return self

    def run(self, function, *arguments):
        return self.page.evaluate(f"(given) => ({function})(...given)", list(arguments))

    def point(self, x, y, press=False):
        (self.page.mouse.click if press else self.page.mouse.move)(x, y)

    def tap(self, x, y):
        self.page.touchscreen.tap(x, y)

    def press(self, *keys, control=False):
        for key in keys:
            self.page.keyboard.press(f"ControlOrMeta+{key}" if control else key)

    def picture(self):
        return self.page.screenshot()

    def close(self):
        if self.page:
            self.page.close()


class FirefoxTab(Tab):
    def __init__(self):
        from selenium import webdriver

        places = os.pathsep.join([os.environ["PATH"], str(Path(sys.prefix, "gecko", "bin"))])
        program, driver = (
            shutil.which("firefox-esr") or shutil.which("firefox"),
            shutil.which("geckodriver", path=places),
        )
        if not (program and driver):
            pytest.skip("Firefox or geckodriver is not installed")
        options = webdriver.FirefoxOptions()
        options.binary_location, options.enable_bidi = program, True
        options.add_argument("-headless")
        # System access lets `open` change the browser's settings without a new start.
        self.driver = webdriver.Firefox(
            options, webdriver.FirefoxService(driver, service_args=["--allow-system-access"])
        )

    def open(self, path, size=DESKTOP, dark=False, forced_colours=False, scripts=True):
        with self.driver.context(self.driver.CONTEXT_CHROME):
            self.driver.execute_script(
                """Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", arguments[0] ? 0 : 1);
                Services.prefs.setIntPref("browser.display.document_color_use", arguments[1] ? 2 : 1);
                Services.prefs.setBoolPref("javascript.enabled", arguments[2]);""",
                *(dark, forced_colours, scripts),
            )
        self.driver.get("about:blank")
        window = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=window, viewport={"width": size[0], "height": size[1]})
        self.driver.get(path.as_uri())
        return self

    def run(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    @contextlib.contextmanager
    def _acting(self, kind="mouse"):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        yield actions
        actions.perform()

    def point(self, x, y, press=False, kind="mouse"):
        with self._acting(kind) as actions:
            actions.pointer_action.move_to_location(round(x), round(y))
            if press:
                actions.pointer_action.pointer_down().pointer_up()

    def tap(self, x, y):
        self.point(x, y, True, "touch")

    def press(self, *keys, control=False):
        from selenium.webdriver import Keys

        held = Keys.COMMAND if sys.platform == "darwin" else Keys.CONTROL
        with self._acting() as actions:
            if control:
                actions.key_action.key_down(held)
            for key in keys:
                actions.key_action.send_keys(getattr(Keys, key.upper().replace("ARROW", "ARROW_"), key))
            if control:
                actions.key_action.key_up(held)

    def picture(self):
        return self.driver.get_screenshot_as_png()

    def close(self):
        self.driver.quit()
