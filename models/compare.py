"""What a model said of two texts, kept so that nobody pays for the same question twice."""

from peewee import CompositeKey, DoubleField, IntegerField, TextField

from models.store import LedgerModel


class Judgement(LedgerModel):
    """One order of one pair."""

    item = TextField()  # holds the id of the proposal, or of each session whose retro was judged
    first_hash = TextField()
    second_hash = TextField()
    judge = TextField()  # provider:model
    winner = TextField()  # A (the first), B or tie
    confidence = DoubleField()
    reasoning = TextField()
    run_id = IntegerField()  # that was charged for it

    class Meta:
        primary_key = CompositeKey("item", "first_hash", "second_hash", "judge")
