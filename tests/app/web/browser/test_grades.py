"""Winnable deals by grade, and the grade in a review."""

import pytest
from playwright.sync_api import expect
from table_page import DESKTOP, TINY, out_of_sight, pick, touch

from easthaven_evaluation import rate
from easthaven_evaluation.ratings import GRADES


@pytest.mark.slow
@pytest.mark.parametrize(("size", "grade"), [(DESKTOP, "gentle"), (TINY, "tough")])
def test_a_deal_of_the_chosen_grade_is_dealt_and_its_review_says_so(tab, open_page, size, grade):
    tab.start(3)
    page = open_page(size)
    page.hand.tap(page.locator("#open-new"))
    expect(page.locator("#new-grade")).to_be_hidden()
    touch(page, page.get_by_role("radio", name="By grade"))
    offered = page.locator("#new-grade option").evaluate_all("all => all.map(each => each.value)")
    assert offered == [*GRADES]
    pick(page, page.locator("#new-grade"), grade.title())
    assert not out_of_sight(page, "#deal")
    touch(page, page.locator("#deal"))
    expect(page.locator("#deal-name")).to_contain_text(grade.title())

    game = tab.load()
    rating = rate([int(game["deal"])])
    assert (game["level"], game["rated"], rating.grades[0]) == (grade, False, grade)
    page.hand.tap(page.locator("#give-up"))
    touch(page, page.locator("#confirm-yes"))
    expect(page.locator("#review-grade b")).to_have_text(f"Grade: {grade.title()}")
    expect(page.locator("#review-grade")).to_contain_text(
        f" {int(100 * rating.chances[0] + 0.5)}% "
    )
