"""What the Review view's parts say: its queues, its progress and earlier answers."""

import json
import re
from html import unescape

from tests.api.page.test_wording import part
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, frame, queue


def cards(bench, name, **parameters):
    page = bench.http.get(f"/app/parts/{name}", params={"site": "Tolsta"} | parameters).text
    return [
        {key: unescape(value) for key, _, value in re.findall(r"""data-(\w+)=(["'])(.*?)\2""", card)}
        for card in re.findall(r'<li class="card".*?>', page, re.DOTALL)
    ]


def test_confirming_toothed_whales_offers_each_hour_once_in_the_class_that_was_heard(bench):
    hours = {
        "2024-01-01 10:00": recording(tonal=[(0, 60)]),
        "2024-01-01 11:00": recording(clicks=[(0, 60)]),
        "2024-01-02 12:00": recording(tonal=[(0, 60, 0.6)], clicks=[(0, 60)]),
    }
    plant(bench, hours, thresholds={"tonal": 0.5})
    assert [each["class"] for each in cards(bench, "queue", queue="confirm")] == ["tonal", "clicks", "clicks"]
    one_day = {"queue": "confirm", "from": "2024-01-02"}
    assert 'name="from" value="2024-01-02"' in bench.http.get("/app/review", params=one_day | {"site": "Tolsta"}).text
    assert "for this period Confirm the whole site" in part(bench, "queue", **one_day)
    for item in queue(bench, "confirm", "tonal,clicks"):
        answer(bench, item, "yes", queue="confirm")
    assert cards(bench, "queue", queue="confirm") == []
    assert "Confirmed 3 of 3" in part(bench, "presence")


def test_progress_and_earlier_answers_come_from_the_store(bench):
    plant(bench, {"2024-01-01 10:00": recording(300)})
    bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"})
    first, second, third, fourth, *_ = queue(bench, "random")
    answer(bench, first, "yes", queue="random")
    named = answer(bench, second, "no", queue="random", other_class="clicks")
    answer(bench, third, "unsure", queue="random")
    answer(bench, fourth, "no", queue="random", reviewer="B")
    assert "3 of the 50 answers" in part(bench, "reviewed")
    own = cards(bench, "answers", queue="answers", reviewer="a")
    assert [each["text"] for each in own] == ["unsure", "Clicks", "yes"]
    assert json.loads(own[1]["earlier"]) == [[[each["id"] for each in named], ["", "", ""]]]
    assert len(cards(bench, "answers", queue="answers", said="no")) == 2
    answer(bench, frame(second["offset_s"], "clicks"), "unsure")
    assert cards(bench, "answers", queue="answers", reviewer="a")[1]["text"] == "no"
