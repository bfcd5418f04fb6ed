"""Three companies and a mediator, each a process with its own keys and store."""

from tests.support.cli import cli_json

SEEDED = {"ontology": "software-licence", "seed": 1}


def wanting(best, worst):
    preferences = {"reservation": 0.2, "terms": {"price": {"best": best, "worst": worst}}}
    return SEEDED | {"strategy": "linear", "preferences": preferences, "deadline": {"rounds": 20}}


def test_a_meeting_is_opened_over_http_or_by_the_command_and_every_party_holds_its_certificate(companies):
    chair = companies.add("chair", **wanting(40000, 70000))
    guests = [companies.add("vendor", **wanting(70000, 40000)), companies.add("lender", **wanting(40000, 80000))]
    neutral = companies.add("neutral", strategy="mediator", **SEEDED)
    for company in companies.members:  # A strategy also draws from the name, which is by default a random JID here.
        company.configure(name=company.name)
    companies.start()

    refused = chair.post(*guests, protocol="mediated")
    assert (refused.status_code, refused.json()["error"]["field"]) == (422, "mediator")
    unable = chair.open(guests[0], protocol="mediated", mediator=guests[1].jid, wait=60)
    assert unable["status"] == "no-deal" and "no strategy to mediate" in unable["reason"]

    opened = chair.open(*guests, protocol="mediated", mediator=neutral.jid, wait=60)
    (deal,) = opened["deals"]
    assert deal["parties"] == [company.jid for company in (chair, *guests)]
    for guest in guests:
        assert guest.ended(opened["id"])["deals"][0]["certificate"] == deal["certificate"]
    assert neutral.ended(opened["id"])["deals"] == []

    stacked = cli_json(f"negotiate {chair.path} {guests[0].jid} {guests[1].jid} --protocol stacked-offers")
    assert guests[1].ended(stacked["id"])["deals"][0]["hash"] == stacked["deals"][0]["hash"]
    guests[0].terminate()
    assert guests[0].audit()["records"][0]["certificates"] == 2
