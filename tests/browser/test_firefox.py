"""What experts and clinicians use, in the other engine."""

from marionette_driver import By
from marionette_driver.keys import Keys

from tests.browser.firefox import launch_firefox

WEIGHTS = (
    b"term,estimate\nconstant,-3\nage,0.05\nfever=Yes,1.2\nsupport=Some,-0.6\nsupport=Full,-1.2"
)
GREEN, RED = "rgb(240, 249, 243)", "rgb(253, 243, 242)"


def answer_the_survey(firefox, link):
    def answer(position, label):
        firefox.find("h1", f"Scenario {position} of 5")
        return firefox.find(".answer", label)

    firefox.navigate(link)
    firefox.find("label", "I have read this").click()
    firefox.find("button", "Start").click()
    answer(1, "Admit").click()
    answer(2, "Send home")
    firefox.press("n")
    answer(3, "Admit")
    firefox.press(Keys.ARROW_LEFT)
    assert answer(2, "Send home").get_attribute("aria-pressed") == "true"
    firefox.find("summary", "Add a comment").click()
    firefox.field("Your comment").send_keys("y or n? Zoë")
    answer(2, "Admit").click()
    answer(3, "Admit")
    firefox.go_back()
    assert answer(2, "Admit").get_attribute("aria-pressed") == "true"
    firefox.find("button", "Next").click()
    for position in (3, 4, 5):
        answer(position, "Send home").click()
    firefox.find("h1", "Thank you")


def assess_a_case(firefox, address, cookies):
    for cookie in cookies:
        firefox.add_cookie({"name": cookie["name"], "value": cookie["value"]})
    firefox.navigate(address)
    firefox.field("Age").send_keys("70,5")
    firefox.find("option", "Yes").click()
    firefox.find("option", "Full").click()
    # The logistic of -3 + 0.05 × 70.5 + 1.2 - 1.2.
    firefox.find(".share-value", "63%")
    rows = firefox.find_elements(By.CSS_SELECTOR, ".factor.field")
    assert [row.value_of_css_property("background-color") for row in rows] == [GREEN, GREEN, RED]


def test_the_survey_and_an_assessment_in_firefox(
    server, admin, document, session_cookies, tmp_path
):
    admin.open_study(document | {"consent": "Your answers are stored."}, scenarios=5)
    study, expert = f"/studies/{document['id']}", admin.invite(document["id"])
    model = admin.post(f"{study}/models/import", content=WEIGHTS)
    admin.post(f"{study}/publish", {"model": model["id"]})
    with launch_firefox(tmp_path) as firefox:
        answer_the_survey(firefox, expert["link"])
        assess_a_case(firefox, f"{server.url}{study}/assess", session_cookies["clinician"])
        assert firefox.errors() == []
        # An error would have been seen: printing a page that lacks a part makes one.
        firefox.execute_script("document.getElementById('printed-at').remove()")
        firefox.execute_script("window.dispatchEvent(new Event('beforeprint'))")
        firefox.wait(firefox.errors)
    given = admin.using(expert["token"]).get("/survey/answers")
    assert [one["answer"] for one in given] == ["yes", "yes", "no", "no", "no"]
    assert [one["comment"] for one in given] == ["", "y or n? Zoë", "", "", ""]
