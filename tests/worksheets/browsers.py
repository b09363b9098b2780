"""Chromium and Firefox behind one interface. Each names and writes its downloads itself."""

import json
import shutil

from playwright.sync_api import sync_playwright
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder

PHONE_WIDTH, PHONE_HEIGHT = 360, 740
FIREFOX_PREFERENCES = {
    "browser.download.folderList": 2,  # use browser.download.dir
    "browser.download.alwaysOpenPanel": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
}


def find_program(*names):
    paths = [path for name in names if (path := shutil.which(name))]
    assert paths, f"None of {names} is on PATH."
    return paths[0]


class Chromium:
    def __init__(self, profile_directory, download_directory):
        preferences = {
            "download": {"default_directory": str(download_directory)},
            # Otherwise a second download waits for the user's permission.
            "profile": {"default_content_setting_values": {"automatic_downloads": 1}},
        }
        (profile_directory / "Default").mkdir()
        (profile_directory / "Default/Preferences").write_text(json.dumps(preferences))
        self._playwright = sync_playwright().start()
        self._context = self._playwright.chromium.launch_persistent_context(
            profile_directory,
            executable_path=find_program("chromium"),
            args=["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"],
            viewport={"width": PHONE_WIDTH, "height": PHONE_HEIGHT},
            has_touch=True,
        )
        self._page = self._context.pages[0]
        # Playwright would intercept each download, and so hide the browser's renaming.
        self._session = self._context.new_cdp_session(self._page)
        self._session.send("Browser.setDownloadBehavior", {"behavior": "default"})

    def open_tab(self, url):
        self._page = self._context.new_page()
        self._page.goto(url)
        return self._page

    def switch_to_tab(self, tab):
        self._page = tab
        tab.bring_to_front()

    def evaluate_script(self, expression):
        return self._page.evaluate(expression)

    def type_text(self, selector, text):
        self._page.press(selector, "End")
        self._page.keyboard.type(text)

    def tap_point(self, x, y):
        self._page.touchscreen.tap(x, y)

    def close_tabs(self):
        for page in self._context.pages[1:]:
            page.close()

    def quit(self):
        self._context.close()
        self._playwright.stop()


class Firefox:
    def __init__(self, profile_directory, download_directory):
        options = webdriver.FirefoxOptions()
        options.binary_location = find_program("firefox-esr", "firefox")
        for argument in ("-headless", "-profile", str(profile_directory)):
            options.add_argument(argument)
        preferences = FIREFOX_PREFERENCES | {"browser.download.dir": str(download_directory)}
        for name, value in preferences.items():
            options.set_preference(name, value)
        service = webdriver.FirefoxService(executable_path=find_program("geckodriver"))
        self._driver = webdriver.Firefox(options, service)
        self._driver.set_window_size(PHONE_WIDTH, PHONE_HEIGHT)
        self._first_tab = self._driver.current_window_handle

    def open_tab(self, url):
        self._driver.switch_to.new_window("tab")
        self._driver.get(url)
        return self._driver.current_window_handle

    def switch_to_tab(self, tab):
        self._driver.switch_to.window(tab)

    def evaluate_script(self, expression):
        return self._driver.execute_script(f"return {expression}")

    def type_text(self, selector, text):
        self._driver.find_element("css selector", selector).send_keys(text)

    def tap_point(self, x, y):
        actions = ActionBuilder(self._driver, duration=0)
        actions.pointer_action.move_to_location(round(x), round(y)).click()
        actions.perform()

    def close_tabs(self):
        for tab in set(self._driver.window_handles) - {self._first_tab}:
            self.switch_to_tab(tab)
            self._driver.close()
        self.switch_to_tab(self._first_tab)

    def quit(self):
        self._driver.quit()
