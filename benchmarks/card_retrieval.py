"""How well cards are found: `python -m benchmarks.card_retrieval MODEL_FOLDER`. The cases are model-labelled.

Each card has one prompt that needs it, put mostly in other words. For every other card that prompt is wrong.
"""

import sys
import tempfile
from pathlib import Path

from ax_tui.cards import actions, index, stage
from ax_tui.settings import load_settings

THRESHOLDS = (0.6, 0.5, 0.45, 0.4, 0.35, 0.3)
CASES = """\
Database migrations|Never edit an applied migration; add a new one.|add a column to the users table in the schema
Keep secrets out of git|Never commit API keys or passwords. Read them from the environment.|where should we store the auth token and credentials
Run tests with uv|Use uv run pytest, since bare pytest is not on the path.|check that the python test suite still passes
Commit messages|One imperative subject line under 60 characters, and a body that says why.|commit these changes with a good message
Timestamps are UTC|Store every time in UTC and convert to the local zone only for display.|dates are off by an hour after daylight saving
Money is integer cents|Never hold prices or totals in floats.|the invoice amount has a rounding error
Retry with backoff|Network calls retry three times with exponential backoff and jitter.|the HTTP request to the partner API fails now and then
Docker images|Use multi-stage builds and pin the base image by digest.|our container is 2 GB, make it smaller
Logging|Log structured JSON through the shared logger, never with print.|add some debug output so we can see what happens in production
React state|Keep server data in the query cache, not in useState or context.|this component refetches on every render
Accessible forms|Every input has a label, and errors are announced to screen readers.|make the signup page usable for blind people
Avoid N+1 queries|Prefetch related rows before looping over ORM results.|the orders page is slow and hits the database hundreds of times
Releasing|Bump the version, update the changelog, then push a tag; CI publishes.|ship 2.3 to PyPI
Flaky tests|Never sleep in a test. Wait for a condition and freeze the clock.|this spec fails randomly in CI about one time in ten
Terraform changes|Always run plan first, and never apply from a laptop.|add an S3 bucket to our infrastructure code
Pagination|List endpoints use cursor pagination with a limit of 100.|the API returns all ten thousand records at once
Translations|User-facing strings go through gettext; never concatenate them.|we need the interface in German and French
Password hashing|Hash passwords with argon2id and compare in constant time.|implement the login and signup backend securely
Dependencies|Add packages with pnpm add, and commit the lock file.|install lodash in this project
Feature flags|New behaviour ships behind a flag that defaults to off.|roll the new checkout out to 5% of users first
Stylesheets|Use the design tokens for colours and spacing; no hex values in CSS.|make the button a darker blue with more padding
Background jobs|Queue workers must be idempotent, since a job can run twice.|customers get the email two times from the celery task
SQL injection|Build queries with bound parameters, never with string formatting.|put the user's search text into the WHERE clause
Merge conflicts|Rebase on main and never force-push a shared branch.|my PR is behind and git says it cannot be merged
"""  # noqa: E501


def main(model: str) -> None:
    cases = [line.split("|") for line in CASES.splitlines()]
    with tempfile.TemporaryDirectory() as home:
        settings = load_settings({"AX_HOME": home})
        folder = stage.cards_folder(settings)
        for made in (folder, settings.config_file.parent):
            made.mkdir(parents=True)
        for number, (title, body, _) in enumerate(cases):
            (folder / f"{number}.md").write_text(f"---\ntitle: {title}\n---\n{body}\n")
        print(f"Of {len(cases)} prompts:\nmin_cosine  right card  wrong cards")
        for least in (None, *THRESHOLDS):
            config = f"[cards]\nembedding_model = '{model}'\nmin_cosine = {least}\n"
            settings.config_file.write_text(config if least else "")
            right = found = 0
            with index.opened(load_settings({"AX_HOME": home})) as db:
                for number, (_, _, prompt) in enumerate(cases):
                    hits, notes = actions.search(db, prompt, Path(home))
                    assert not notes, notes
                    right += any(hit.id == str(number) for hit in hits)
                    found += len(hits)
            print(f"{least or 'no model':>10}  {right:>10}  {found - right:>11}")


if __name__ == "__main__":
    main(sys.argv[1])
