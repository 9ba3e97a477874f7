from easthaven_evaluation import rate


def test_each_graded_game_has_a_new_deal_of_its_grade_under_its_rules(tab):
    deals = [int(tab.start(level="fiendish", rules="kings")["deal"]) for _ in range(2)]
    assert [*rate(deals, "kings").grades] == ["fiendish"] * 2  # `rate` refuses a repeated deal


def test_a_rating_waits_for_the_end_of_the_game(tab):
    tab.start(3)
    assert "still being played" in tab.post("rating").json()["error"]
    tab.ask("give-up")
    assert tab.ask("rating") == rate([3]).to_dict()["deals"][0] | {"deal": "3"}
