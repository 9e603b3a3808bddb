"""The chart routes, checked against the history routes whose numbers they condense."""

import numpy as np
import pytest

from tests.dashboard.support import day, watch_weather

MONITOR = "/v1/monitors/roads"
EDGE = {"parent": "sky", "child": "road"}
CALM, WET = 50, 250


def get(client, path, **query):
    return client.get(path, params=query).raise_for_status().json()


def items(client, path, **query):
    return get(client, path, limit=100_000, **query)["items"]


def within(span, points):
    return [point for point in points if span["since"] <= point["time"] <= span["until"]]


@pytest.fixture
def history(client):
    """Noisy days, with one bad day and later a change that lasts."""
    wet = np.random.default_rng(0).binomial(500, 0.1, 70)
    wet[23], wet[64:] = WET, 150
    watch_weather(client, "roads", wet.tolist())


def test_thinned_scores_keep_every_peak(client, history):
    for query in (
        {"points": 9},
        {"points": 1000},
        {"points": 4, "since": day(20), "until": day(30)},
    ):
        series = get(client, f"{MONITOR}/score-series", **query)
        assert len(series["spans"]) <= query.pop("points")
        assert [row["node"] for row in series["nodes"]] == ["road", "sky"]
        for row in series["nodes"]:
            points = items(client, f"{MONITOR}/scores", node=row["node"], **query)
            runs = [within(span, points) for span in series["spans"]]
            assert [point for run in runs for point in run] == points
            assert row["scores"] == [max(point["score"] for point in run) for run in runs]
            assert [status == "drift" for status in row["statuses"]] == [
                any(point["status"] == "drift" for point in run) for run in runs
            ]


def test_thinned_latent_curves_keep_their_extremes(client, history):
    for query in ({"points": 9}, {"points": 1000, "since": day(20), "until": day(30)}):
        series = get(client, f"{MONITOR}/latent-series", **EDGE, **query)
        del query["points"]
        points = items(client, f"{MONITOR}/latent", **EDGE, **query)
        assert len(series["cells"]) == 4
        for cell in series["cells"]:
            own = [
                p for p in points if all(p[s] == cell[s] for s in ("parent_state", "child_state"))
            ]
            for name in ("mu", "psi"):
                runs = [[point[name] for point in within(span, own)] for span in series["spans"]]
                assert cell[name]["low"] == pytest.approx(list(map(min, runs)))
                assert cell[name]["high"] == pytest.approx(list(map(max, runs)))
                assert cell[name]["last"] == pytest.approx([run[-1] for run in runs])


def test_what_is_left_out_is_counted_and_can_be_asked_for(client, history):
    top = get(client, f"{MONITOR}/score-series", nodes=1)
    assert ([row["node"] for row in top["nodes"]], top["nodes_left_out"]) == (["road"], 1)
    assert get(client, f"{MONITOR}/score-series", nodes=0, node="sky")["nodes"][0]["node"] == "sky"
    first = get(client, f"{MONITOR}/latent-series", **EDGE, cells=1)
    assert (first["cells"][0]["child_state"], first["cells_left_out"]) == ("wet", 3)
    grey = get(client, f"{MONITOR}/latent-series", **EDGE, parent_state="grey")["cells"]
    assert [cell["parent_state"] for cell in grey] == ["grey", "grey"]


def test_charts_follow_new_and_replaced_batches(client):
    def road():
        statuses = get(client, f"{MONITOR}/score-series", nodes=0, node="road")["nodes"][0]
        row = get(client, f"{MONITOR}/table", node="road")["rows"][0]
        return statuses["statuses"], row["now"][1]

    watch_weather(client, "roads", [CALM, CALM])
    assert road()[0] == ["ok", "ok"]
    watch_weather(client, "roads", [WET], first_day=2)
    assert road() == (["ok", "ok", "drift"], 0.5)
    watch_weather(client, "roads", [CALM], first_day=2)
    assert road()[0] == ["ok", "ok", "ok"]


def test_the_table_sets_the_cases_since_the_onset_beside_the_baseline(client):
    def clear(**query):
        table = get(client, f"{MONITOR}/table", node="road", **query)
        (row,) = (row for row in table["rows"] if row["parents"] == {"sky": "clear"})
        return round(row["baseline"][1], 2), row["now"][1], table["now"]["batches"]

    watch_weather(client, "roads", [CALM] * 12 + [WET] + [CALM] * 3 + [WET] * 2)
    assert clear() == (0.1, 0.5, 2)
    assert clear(until=day(11)) == (0.1, 0.1, 10)
    assert clear(until=day(12)) == (0.1, 0.5, 1)
    assert clear(until=day(15)) == (0.1, 0.1, 3)
    (firing,) = items(client, "/v1/incidents", state="firing")
    client.post(f"/v1/alerts/{firing['id']}/accept").raise_for_status()
    assert clear() == (0.5, 0.5, 2)


def test_incidents_are_those_that_fired_during_a_range(client):
    watch_weather(client, "roads", [CALM] * 3 + [WET] * 3 + [CALM] * 3 + [WET])

    def onsets(**query):
        return [each["onset_at"][:10] for each in items(client, "/v1/incidents", **query)]

    assert onsets(monitor="roads") == [day(9), day(3)]
    assert onsets(since=day(4), until=day(5)) == onsets(state="resolved") == [day(3)]
    assert onsets(since=day(7), until=day(8)) == onsets(node="sky") == []
    assert onsets(since=day(100)) == [day(9)]
    first = get(client, "/v1/incidents", limit=1)
    assert client.get(first["next"]).json()["items"][0]["onset_at"][:10] == day(3)


def test_trends_give_the_latest_scores_over_their_threshold(client, history):
    watch_weather(client, "empty", [])
    empty, roads = items(client, "/v1/trends")
    assert (empty["status"], empty["trend"], empty["last_batch_at"]) == ("no_data", [], None)
    assert (roads["status"], roads["batches"]) == ("drift", 70)
    assert [ratio > 1 for ratio in roads["trend"]] == [False] * 34 + [True] * 6


def test_history_from_before_a_reset_is_drawn_where_it_still_fits(client):
    watch_weather(client, "roads", [CALM, WET])
    client.post(f"{MONITOR}/reset").raise_for_status()
    assert get(client, f"{MONITOR}/table", node="road")["now"] is None
    watch_weather(client, "roads", [CALM], first_day=2)
    (cell,) = get(client, f"{MONITOR}/latent-series", **EDGE, cells=1)["cells"]
    assert cell["mu"]["last"] == pytest.approx([51 / 1002, 301 / 2002, 51 / 1002])
    assert get(client, f"{MONITOR}/score-series")["nodes"][0]["statuses"] == ["ok", "drift", "ok"]

    client.post(f"{MONITOR}/reset", json={"network": "chest-clinic"}).raise_for_status()
    assert get(client, f"{MONITOR}/score-series")["nodes"] == []
    assert items(client, "/v1/trends")[0]["trend"] == [None] * 3


def test_a_monitor_with_no_batch_has_empty_charts(client):
    watch_weather(client, "roads", [], baseline="data")
    assert get(client, f"{MONITOR}/score-series")["spans"] == []
    assert get(client, f"{MONITOR}/latent-series", **EDGE)["cells"] == []
    row = get(client, f"{MONITOR}/table", node="sky", until="0001-01-01")["rows"][0]
    assert row == {"parents": {}, "baseline": None, "now": None, "cases": 0}


def test_unknown_names_are_refused_by_name(client):
    watch_weather(client, "roads", [CALM])
    for route, query in (
        ("score-series", {"node": "fog"}),
        ("table", {"node": "fog"}),
        ("latent-series", {"parent": "fog", "child": "road"}),
        ("latent-series", {**EDGE, "parent_state": "fog"}),
    ):
        answer = client.get(f"{MONITOR}/{route}", params=query)
        assert (answer.status_code, "fog" in answer.json()["detail"]) == (422, True)
    assert client.get("/v1/monitors/fog/score-series").status_code == 404
