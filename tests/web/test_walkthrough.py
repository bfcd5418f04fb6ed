"""Buying across federated servers, with curl alone."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import warm
from tests.support.company import PUMPS, Companies, free_port
from tests.support.servers import Federation
from tests.test_docs import blocks


@pytest.fixture(scope="module")
def servers(prosody_installed):
    with Federation(3) as members:
        yield members


def test_the_walkthrough_as_it_is_written(servers):
    acme, pumps, starting_pumps, *at_acme = blocks("docs/walkthrough.md", "sh")
    script = f"mkdir acme pumps; cd acme\n{acme}cp acme.json ../pumps; cd ../pumps\n{pumps}cp pumps.json ../acme\n"
    script += f"{starting_pumps}cd ../acme\n{''.join(at_acme)}kill $(jobs -p); wait"
    for server, user, domain, port in (servers[0], "buyer", "acme", 8470), (servers[1], "sales", "pumps", 8480):
        server.add_account(user, "secret")
        script = script.replace(f"{{host: {domain}.example}}", f"{{host: {server.host}, ca_file: {server.ca_file}}}")
        script = script.replace(f"{domain}.example", server.domain).replace(str(port), f"${{PORT_{domain}}}")
    env = {"PATH": warm.path(), "no_proxy": "*"}
    env |= {
        "XMPP_PASSWORD": "secret",
        "API_TOKEN": "t" * 32,
        "PORT_acme": str(free_port()),
        "PORT_pumps": str(free_port()),
    }
    with Path("said").open("w") as said:
        shell = subprocess.Popen(
            ["bash", "-ec", script], env=os.environ | env, stdout=said, stderr=said, process_group=0
        )
        try:
            assert shell.wait(150) == 0, Path("said").read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    orders = [json.loads(Path(f"acme/PO-100{n}.json").read_text()) for n in (1, 2)]
    assert [(order["status"], len(order["reviews"])) for order in orders] == [("committed", 0), ("committed", 1)]
    assert "spent 92500.00, held 0.00, left -17500.00" in Path("said").read_text()


def curl(company, path, *options):
    bearer = f"Authorization: Bearer {company.env['API_TOKEN']}"
    line = ["curl", "-s", "--noproxy", "*", "-w", "\n%{http_code}", "-H", bearer, *options, company.url + path]
    body, _, status = subprocess.run(line, capture_output=True, text=True, check=True).stdout.rpartition("\n")
    return int(status), json.loads(body)


def test_500_units_from_three_suppliers_under_a_quarterly_budget(servers, tmp_path):
    with Companies(tmp_path) as companies:
        buyer = companies.add(
            "acme", servers[0], role="buyer", limits={"budget": {"amount": 75000, "period": "quarter"}}
        )
        sellers = [
            companies.add(name, servers[server], role="seller", quote={"price": price, "quantity": 200})
            for name, server, price in (("north", 1, 90), ("south", 1, 95), ("west", 2, 100))
        ]
        companies.start()
        order = {"counterparties": [seller.jid for seller in sellers], "protocol": "contract-net", "request": PUMPS}

        def buy(key):
            options = "-H", f"Idempotency-Key: {key}", "-H", "Content-Type: application/json", "-d", json.dumps(order)
            return curl(buyer, "/v1/negotiations?wait=60", *options)

        (created, first), (repeated, again) = buy("PO-1"), buy("PO-1")
        assert (created, repeated, first["status"], again["deals"]) == (201, 200, "committed", first["deals"])
        shares = [(deal["counterparty"], deal["terms"]["quantity"]) for deal in first["deals"]]
        assert shares == [(seller.jid, quantity) for seller, quantity in zip(sellers, (200, 200, 100), strict=True)]
        assert [len(curl(seller, "/v1/negotiations")[1]["negotiations"]) for seller in sellers] == [1, 1, 1]
        second = buy("PO-2")[1]
        (item,) = curl(buyer, "/v1/reviews")[1]["reviews"]
        assert (second["status"], second["deals"], item["code"]) == ("deferred", [], "over-budget")
        buyer.review("approve", item["id"])
        assert curl(buyer, f"/v1/negotiations/{second['id']}?wait=60&until=ended")[1]["status"] == "committed"
