import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from ax_tui.cards import gate, packer, retrieval, text
from ax_tui.cards.config import Config
from ax_tui.cards.feedback import Counters
from tests.ax_tui.cards.deck import ASK

LOG = "2026-03-02 09:00:01 ERROR database migration failed at step 7\n" * 100


@pytest.fixture
def found(ax):
    def run(prompt, *flags):
        return [row["id"] for row in ax.rows("cards", "query", prompt, "--no-refresh", *flags)]

    return run


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("/review the database migration", "slash"),
        ("  LGTM!! ", "ack"),
        ("Sí, continúa.", "ack"),
        ("ok, thanks, go ahead please", "ack"),
        ("Make it so, number one", "ack"),
        ("好的，继续", "ack"),
        ("fix it now", "short"),
        ("", "short"),
        ("<task-notification>The database migration ended</task-notification>", "automatic"),
        (LOG, "paste"),
        (LOG + "Why?", None),
        ("We keep talking about the design of it.\n" * 200, None),
        ("Change this migration of the database", "novelty"),
        ("ok, now fix the tests", None),
        ("修复数据库迁移", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_gate(prompt, reason):
    assert gate.skip_reason(prompt, gate.fingerprint(ASK), ["make it so number one"]) == reason


def test_a_long_prompt_is_searched_by_its_ends(deck, found):
    deck.add()
    filler = " ".join(f"word{number}" for number in range(600))
    assert found(f"{filler} and the database migration?") == ["rules/migrations"]
    assert found(f"{filler} database migration {filler}") == []


def test_the_floor_needs_two_terms_in_the_head(deck, found):
    deck.add(body="Keep them small.\n\nPostgres locks tables meanwhile.", aliases=["alembic"])
    assert found("migrating the databases") == found("alembic migration fails") == ["rules/migrations"]
    assert found("what about the migration?") == ["rules/migrations"]
    assert found("the migration of birds in autumn") == []
    assert found("migration migrations migrate birds") == []
    assert found("postgres locks tables") == []


def test_look_alike_and_everyday_words_are_not_enough(deck, found):
    deck.add("a", "Commit messages", "Add a new line for each tested change.")
    assert found("a command line tool") == found("add new changes to it") == []
    assert found("committing after testing") == found("add a commit for it") == ["a"]


@pytest.mark.parametrize(
    ("title", "prompt", "other"),
    [
        ("Déploiement café", "le DEPLOIEMENT du cafe", "la recette du gâteau"),
        ("数据库迁移", "请帮我修改这个数据库的迁移文件", "今天天气怎么样呢朋友"),
        ("データベースを移行してください", "移行のあとデータベースが遅い", "テストを実行してください"),
        ("Миграция базы", "Сломалась миграция базы вчера", "Какая сегодня погода"),
        ("데이터베이스 마이그레이션", "데이터베이스를 마이그레이션해줘", "오늘 날씨가 어때요"),
        ("डेटाबेस माइग्रेशन", "डेटाबेस माइग्रेशन कैसे करें", "आज मौसम कैसा रहेगा"),
    ],
)
def test_any_script(deck, found, title, prompt, other):
    deck.add("a", title, "")
    assert (found(prompt), found(other)) == (["a"], [])


def test_no_prompt_reaches_the_query_parser(deck):
    deck.add(triggers={"keywords": ["NEAR"], "globs": ["[a"]})
    with deck.opened() as db:

        @settings(max_examples=80)
        @given(some.text() | some.text('"*:^()-+{}[]\0 ANDORTEa.\\/'))
        def check(noise):
            assert retrieval.search(db, Config(), f"database migration {noise}", ["global"])

        check()


def test_pins_go_first_and_need_a_whole_word_or_a_path(deck, found):
    deck.add()
    deck.add("helm", "Charts", "Bump the version.", triggers={"keywords": ["helm", "k8s", "docker-compose"]})
    deck.add("sql", "Style", "Upper case.", triggers={"globs": ["db/**/*.sql", "Dockerfile"]})
    assert found("database migration under Helm") == ["helm", "rules/migrations"]
    assert found("restart docker-compose today") == ["helm"]
    assert found("I am overwhelmed by k8s today") == []
    assert found("look at `db\\old\\001.sql:12`, quickly") == found("shrink the Dockerfile.") == ["sql"]


def test_scopes_filter_before_ranking_and_the_narrowest_key_wins(deck, found, shop, home):
    root = home / "code/shop"
    (root / "pyproject.toml").touch()
    for number in range(60):
        deck.add(f"other/{number}", "Database migration database migration", scope="repo:other")
    deck.add("all", key="db")
    deck.add("python", scope="lang:python", key="DB")
    deck.add("shop", scope="repo:Shop", key="db")
    deck.add("release", scope="branch:shop@release/*", key="db")
    deck.add("folder", scope="dir:~/code")
    deck.add("waiting", status="candidate")
    assert found(ASK) == ["all"]
    assert found(ASK, "--dir", root / "src") == ["shop", "folder"]
    subprocess.run(["git", "-C", root, "worktree", "add", "-qb", "release/2", home / "tree"], check=True)
    assert found(ASK, "--dir", home / "tree") == ["release"]


def test_scores_and_feedback_reorder_but_never_remove(deck, ax, found):
    deck.add("a")
    deck.add("b")
    assert [row["score"] for row in ax.rows("cards", "query", ASK)] == [round(1 / 61, 4), round(1 / 62, 4)]
    ax("cards", "down", "a")
    assert found(ASK) == ["b", "a"]
    assert ax.rows("cards", "query", ASK)[1]["score"] == round(0.5 / 61, 4)
    assert ax.json("cards", "stats")["injections"] == 0


def test_counters_halve_in_fourteen_days(deck, ax, monkeypatch):
    deck.add()
    ax("cards", "down", "rules/migrations")
    monkeypatch.setenv("AX_NOW", "2026-03-16T08:00:00Z")
    assert deck.counters() == (0, 0, 0.5)
    ax("cards", "down", "rules/migrations")
    assert deck.counters() == (0, 0, 1.5)


@pytest.mark.parametrize(
    ("counters", "injections", "tokens", "bucket", "utility"),
    [
        (Counters(), 9, 1499, "uncertain", 1),
        (Counters(), 3, 1500, "expensive", 1),
        (Counters(downvoted=0.1 + 0.1), 0, 0, "uncertain", 2 / 3),
        (Counters(downvoted=1), 0, 0, "noisy", 0.5),
        (Counters(referenced=1, downvoted=1), 3, 1500, "helpful", 1),
        (Counters(expanded=1), 0, 0, "helpful", 1.5),
    ],
)
def test_buckets(counters, injections, tokens, bucket, utility):
    assert (counters.bucket(injections, tokens), counters.utility) == (bucket, pytest.approx(utility))


def hit(number, body="The body.", pinned=False, summary="The summary."):
    card = {"id": number, "short_id": "abcd", "type": "rule", "title": "T", "summary": summary, "body": body}
    made = retrieval.Hit(card, 0)
    made.pinned = pinned
    return made


def levels(hits, budget=700, sent=None, **options):
    return [piece.level for piece in packer.pack(hits, budget, sent or {}, **options).pieces]


def test_packer_levels():
    many = [hit(number, pinned=number == 2) for number in range(12)]
    assert levels(many) == [3, 2, 3, 2]
    assert levels(many, pointer_lines=2) == [3, 2, 3, 2, 1, 1]
    assert levels(many, opening=True) == [3, 2, 3, 2, 2, 2, 2, 2]
    assert levels(many, sent={0: 2, 1: 2, 2: 3, 3: 1}) == [3, 2]
    assert levels([hit(0, "word " * 400)]) == levels([hit(0, "word " * 100)], budget=100) == [2]
    assert levels([hit(0, "The summary.")], sent={0: 3}) == []
    assert packer.pack([hit(0, "a </ctx> b")], 700, {}).text.count("</ctx>") == 1
    assert (text.tokens("a" * 40), text.tokens("数" * 18)) == (11, 11)


@settings(max_examples=60)
@given(some.lists(some.tuples(some.sampled_from("a数"), some.integers(0, 3000))), some.integers(0, 9000))
def test_the_packer_keeps_to_its_limits(sizes, budget):
    hits = [hit(place, summary=letter * size) for place, (letter, size) in enumerate(sizes)]
    packed = packer.pack(hits, budget, {}, opening=True)
    assert not packed.text or text.tokens(packed.text) <= 0.9 * budget
    assert len(packed.text) <= 10_000
