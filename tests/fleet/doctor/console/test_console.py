import json

import pytest

TYPED = """
driver.get(start_url + "s?k=vaccine")
request = driver.wait_for_request(r"/s\\?k=")
cards = len(driver.find_elements(By.CSS_SELECTOR, "[data-asin]"))
driver.get(start_url + "gp/buy/spc/handlers/display.html")
refused = driver.wait_for_request("/gp/buy/").response.headers["Fleet-Refused"]
issuer = driver.backend.master.server.config.certstore.default_ca.get_subject().O
import json
answer = request.response
print("FOUND", json.dumps([answer.status_code, b"Simulated" in answer.body, cards > 0, refused, issuer]))
"""


@pytest.mark.browser
@pytest.mark.long
def test_the_prompt_drives_firefox_through_a_sidecar(fleet):
    ran = fleet("console", "amazon", input=TYPED)
    assert ran.returncode == 0, ran.stderr
    assert "FOUND" in ran.stdout, ran.stderr
    found = json.loads(ran.stdout.partition("FOUND")[2].splitlines()[0])
    assert found == [200, True, True, "forbidden", "audit-fleet console"]


def test_live_needs_a_named_experiment(fleet):
    ran = fleet("console", "--live")
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "needs an experiment" in ran.stderr
