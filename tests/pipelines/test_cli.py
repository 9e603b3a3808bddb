"""The commands against a real server."""

import io
import json
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from bndrift.cli import build_app
from tests.pipelines.house import CALM, RINGING, write_csv

DOCS = Path(__file__).parents[2] / "docs"
HOSTILE = "[/red][link=x]\x1b]0;title\x07\x9b2J\u202e\n:smile:"


@pytest.fixture
def files(tmp_path):
    for name, rows in {"calm": CALM, "ringing": RINGING, "still": RINGING[1:]}.items():
        write_csv(tmp_path / f"{name}.csv", rows)


def test_send_gates_a_job_also_when_it_is_run_again(bndrift, house, files):
    def status(*arguments):
        return bndrift("send", house.name, *arguments).status

    assert [status("calm.csv"), status("calm.csv")] == [0, 0]
    first = bndrift("send", house.name, "ringing.csv")
    assert first.status == 3
    assert "drift at Alarm" in first.output and "Alarm = True rose from" in first.output
    assert bndrift("send", house.name, "ringing.csv") == first
    assert status("ringing.csv", "--fail-on", "never") == 0
    assert [status("still.csv"), status("still.csv", "--fail-on", "firing")] == [0, 3]
    assert house.info().batches == 3


def test_several_files_are_several_batches_whatever_they_share(bndrift, house, files):
    for _ in range(2):
        ran = bndrift("send", house.name, "ringing.csv", "calm.csv", "--time=2024-01-01", "--json")
        assert [json.loads(line)["cases"] for line in ran.output.splitlines()] == [300, 300]
        assert (ran.status, house.info().batches) == (3, 2)


def test_a_file_counts_once_whether_alone_or_among_parts(bndrift, house, files):
    def send(day, *arguments):
        return bndrift("send", house.name, *arguments, f"--time={day}", "--fail-on=never")

    send("2024-01-01", "calm.csv", "ringing.csv")
    assert [send("2024-01-01T00:00Z", f).status for f in ("calm.csv", "ringing.csv")] == [0, 0]
    assert "sent in parts" in send("2024-01-01", "still.csv", "--replace").errors
    house.send("calm.csv", time="2024-01-02")
    assert send("2024-01-02", "calm.csv").status == 0
    assert "add --replace" in send("2024-01-02", "still.csv").errors
    assert "sent whole" in send("2024-01-02", "calm.csv", "still.csv").errors
    assert house.info().batches == 3


def test_an_accepted_alert_fails_no_re_run(bndrift, house, files):
    assert bndrift("send", house.name, "ringing.csv").status == 3
    for alert in house.alerts():
        bndrift("alert", "accept", alert.id)
    for fail_on in "new", "firing":
        again = bndrift("send", house.name, "ringing.csv", "--fail-on", fail_on)
        assert again.status == 0 and "since accepted" in again.output


def test_firing_covers_a_lasting_alert_of_any_kind(bndrift, house, tmp_path):
    path = write_csv(tmp_path / "renamed.csv", [row | {"MaryCalls": "rang"} for row in CALM])
    assert bndrift("send", house.name, path, "--time=2024-01-01").status == 3
    again = ("send", house.name, path, "--time=2024-01-02")
    assert [bndrift(*again).status, bndrift(*again, "--fail-on=firing").status] == [0, 3]


def test_cases_that_stay_untested_are_told_of(bndrift, house, tmp_path):
    write_csv(tmp_path / "renamed.csv", [row | {"MaryCalls": "rang"} for row in CALM])
    assert "not tested: MaryCalls" in bndrift("send", house.name, "renamed.csv").output
    (alert,) = house.alerts()
    assert "stay untested" in bndrift("alert", "accept", alert.id).output
    assert "add --purge" in bndrift("monitor", "delete", house.name).errors


def test_evidence_may_be_a_number(api, name):
    network = api.network(name)
    network.learn(b"quantity,size\n" + b"1,small\n2,large\n" * 50)
    assert network.query("size", {"quantity": 1})["size"]["small"] > 0.9


def test_a_time_keys_a_file_so_that_it_can_be_corrected(bndrift, house, files, monkeypatch):
    when = ("--time", "2024-01-01")
    bndrift("send", house.name, "ringing.csv", *when)
    assert "replace" in bndrift("send", house.name, "calm.csv", *when).errors
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("calm.csv").read_bytes())))
    assert bndrift("send", house.name, "-", *when, "--replace").status == 0
    assert [batch.status for batch in house.batches()] == ["ok"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("send MONITOR calm.csv absent.csv", "cannot read 'absent.csv': No such file"),
        ("send MONITOR .", "Is a directory"),
        ("send nobody calm.csv", "calm.csv: there is no monitor 'nobody'"),
        ("send MONITOR calm.csv --time soon", "ISO 8601"),
        ("send MONITOR calm.csv --replace", "--time or --key"),
        ("send MONITOR calm.csv --fail-on often", "--fail-on"),
        ("send MONITOR", "Missing argument"),
        ("--url nowhere send MONITOR calm.csv", "url: expected"),
        ("send MONITOR calm.csv still.csv --key k", "need --time"),
        ("monitor update MONITOR --expect-every daily", "such as 1d"),
        ("sned", "No such command"),
        ("monitor update MONITOR --column Alarm", "has no ="),
    ],
)
def test_an_error_is_one_line_and_status_1(bndrift, house, files, arguments, message):
    ran = bndrift(*arguments.replace("MONITOR", house.name).split())
    assert (ran.status, ran.output, len(ran.errors.splitlines())) == (1, "", 1)
    assert message in ran.errors
    assert house.info().batches == 0


def test_every_command_prints_words_and_json(bndrift, server, name, files, tmp_path):
    write_csv(tmp_path / "days.csv", [row | {"day": "2024-01-01"} for row in CALM])
    Path("copy.bif").write_text(bndrift("network", "export", "burglary-earthquake").output)

    def expect(command, words):
        arguments = command.replace("NAME", name).split()
        ran = bndrift(*arguments)
        assert (ran.status, ran.errors) == (0, ""), command
        assert words in " ".join(ran.output.split()), command
        return json.loads(bndrift(*arguments, "--json").output) if words else None

    expect("network create NAME copy.bif", "Alarm Burglary, Earthquake True, False")
    expect("networks list", f"{name} 5 4")
    expect("network show NAME", "MaryCalls Alarm")
    expect("network table NAME JohnCalls", "True 0.9 0.1")
    expect("network links NAME", "Earthquake Alarm")
    expect("network query NAME JohnCalls --evidence Alarm=True", "JohnCalls True 0.9")
    expect("network learn NAME-fit calm.csv --like NAME", "JohnCalls Alarm")
    assert len(bndrift("network", "sample", name, "--cases", 7).output.splitlines()) == 8

    create = "monitor create NAME --network NAME --edge Alarm->JohnCalls --prior 2 3"
    assert expect(create, "Not tested: MaryCalls")["prior"] == {"alpha": 2, "beta": 3}
    expect("monitor update NAME --expect-every 1d --target MaryCalls", "expect_every 1d")
    assert expect("monitor update NAME --expect-every= --target=", "network")["targets"] == []
    expect("backfill NAME days.csv --time-column day", "300 cases in 1 batch")
    sent = expect("send NAME ringing.csv --fail-on never", "Opened alert")
    expect("monitor list", "drift 2 600")
    expect("monitor show NAME", "status drift")
    expect("monitor batches NAME", "2024-01-01 300 ok")
    expect(f"monitor batch NAME {sent['id']}", "Alarm drift 300")
    expect("monitor scores NAME --node Alarm", "Alarm drift")
    expect("monitor latent NAME --limit 4", "Alarm True JohnCalls True")
    assert "probability" in bndrift("monitor", "export", name).output

    (alert,) = sent["opened"]
    expect("alert list --monitor NAME --state firing", "Alarm = True rose")
    expect(f"alert acknowledge {alert} --note seen", "Acknowledged")
    expect(f"alert show {alert}", "acknowledge: seen")
    assert expect(f"alert accept {alert}", "Accepted")["resolution"] == "accepted"
    expect(f"alert take-back {alert}", "")
    expect(f"monitor delete-batch NAME {sent['id']}", "")
    expect("monitor reset NAME --network NAME-fit", f"network {name}-fit")

    expect("classifier create NAME --label Alarm --period 100", "label Alarm")
    assert expect("classifier train NAME ringing.csv", "version 1")["version"] == 1
    expect("classifier predict NAME calm.csv", "prediction,probability False,0.")
    expect("classifier history NAME", "300 0")
    expect("classifier rollback NAME 1", "Concepts")
    expect("classifier show NAME", "version 1")
    expect("classifier list", f"{name} Alarm")

    expect(f"channel create NAME --kind slack --target {server.url}/none --monitor NAME", "slack")
    expect("channel update NAME --alert-kind stale", "kinds stale")
    assert "did not arrive" in bndrift("channel", "test", name).errors
    expect("channel deliveries NAME", "channel.test")
    expect("channel show NAME", "slack")
    expect("channel list", f"{name} slack")
    for kind in "channel", "classifier", "monitor":
        expect(f"{kind} delete NAME --purge", "")
    expect("network delete NAME", "")
    assert bndrift("network", "show", name).status == 1


def test_users_text_is_neither_markup_nor_an_escape(bndrift, house, tmp_path):
    rows = [row | {"Alarm": HOSTILE, HOSTILE: 1} for row in CALM]
    write_csv(tmp_path / "odd.csv", rows)
    result = json.loads(bndrift("send", house.name, "odd.csv", "--json").output)
    assert result["ignored_columns"] == [HOSTILE]
    for arguments in [
        ("send", house.name, "odd.csv"),
        ("send", house.name, HOSTILE),
        ("monitor", "batch", house.name, result["id"]),
        ("alert", "list", "--monitor", house.name),
        ("alert", "acknowledge", result["opened"][0], "--note", HOSTILE, "--json"),
        ("alert", "show", result["opened"][0]),
        (HOSTILE,),
    ]:
        printed = "".join(bndrift(*arguments)[1:])
        assert "[/red][link=x]" in printed and ":smile:" in printed
        assert printed.replace("\n", "").isprintable()


def test_a_progress_bar_leaves_the_output_alone(bndrift, house, tmp_path, monkeypatch):
    write_csv(tmp_path / "[red]calm.csv", CALM)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    ran = bndrift("send", house.name, "[red]calm.csv", "--json")
    assert "Sending [red]calm.csv" in ran.errors
    assert json.loads(ran.output)["cases"] == 300


def test_predictions_are_not_formulas(bndrift, api, name, tmp_path):
    rows = [{"id": id, "x": "a", "y": "=1+1"} for id in ["-1", "-A1", "@b", "7"]]
    api.classifier(name).create("y", period=1)
    api.classifier(name).train(rows)
    write_csv(tmp_path / "rows.csv", rows)
    lines = bndrift("classifier", "predict", name, "rows.csv", "--id-column", "id").output.split()
    assert [line.split(",")[:2] for line in lines[1:]] == [
        [id, "'=1+1"] for id in ["-1", "'-A1", "'@b", "7"]
    ]


def test_every_command_has_help_and_is_documented(bndrift):
    page = (DOCS / "cli.md").read_text()
    for name, command in get_command(build_app()).commands.items():
        assert bndrift(name, "--help").status == 0
        for inner in getattr(command, "commands", [""]):
            assert f"`{name} {inner}".strip() in page
