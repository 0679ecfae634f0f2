"""`fleet label` as a process, and a Firefox that can reach only loopback."""

import socket
import subprocess
import sys
from contextlib import contextmanager

from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.support.wait import WebDriverWait

from fleet.toolchain import program


@contextmanager
def labelling(*args, **options):
    """Gives the page's address. The process is killed, as by a crash."""
    command = [sys.executable, "-m", "fleet", "label", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.kill()


@contextmanager
def firefox():
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))  # As the proxy, it refuses all that is not for loopback.
        options = webdriver.FirefoxOptions()
        options.binary_location = str(program("firefox"))
        options.add_argument("-headless")
        address = f"127.0.0.1:{nowhere.getsockname()[1]}"
        options.proxy = webdriver.Proxy({"proxyType": "manual", "httpProxy": address, "sslProxy": address})
        options.set_preference("network.proxy.failover_direct", False)
        options.set_preference("network.proxy.allow_bypass", False)
        with webdriver.Firefox(options, webdriver.FirefoxService(str(program("geckodriver")))) as driver:
            yield driver


class Person:
    """Someone at a window of their own."""

    def __init__(self, driver, url, name):
        driver.switch_to.new_window("window")
        self.driver, self.window = driver, driver.current_window_handle
        driver.set_window_size(1280, 800)
        driver.get(url)
        self.wait(lambda: self.find("#author").is_displayed())
        self.find("#author").send_keys(name, webdriver.Keys.ENTER)
        self.sees("#who", name)

    def find(self, css):
        self.driver.switch_to.window(self.window)
        return self.driver.find_element("css selector", css)

    def wait(self, condition):
        try:
            WebDriverWait(self.driver, 40, poll_frequency=0.2).until(lambda _: condition())
        except TimeoutException:
            raise AssertionError(f"the page still says: {self.find('body').text}") from None

    def sees(self, css, text):
        self.wait(lambda: text in self.find(css).text)

    def press(self, key):
        self.find("body").send_keys(key)
