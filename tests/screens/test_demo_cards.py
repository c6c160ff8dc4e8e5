from ax_tui import catalog
from ax_tui.demo.history import demo_settings
from models.store import close_stores, open_stores


def test_some_of_the_demos_cards_were_sent_in_the_last_week():
    with demo_settings() as settings:
        open_stores(settings.data_dir)
        cards = catalog.view_named("cards list").run(settings).rows
        close_stores()
    assert sum(card["injections"] > 0 for card in cards) >= 2
