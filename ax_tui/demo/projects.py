"""The demo's three made-up projects, and the jobs that its agents are given."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

CHORES = (
    ("Cover the edge cases of {} with tests", "test: cover {}"),
    ("Simplify {} without changing what it does", "refactor: simplify {}"),
    ("Address the review comments on {}", "chore: tidy {}"),
    ("Document the public functions of {}", "docs: describe {}"),
    ("Clear the lint warnings in {}", "style: lint {}"),
)


class Job(NamedTuple):
    prompt: str
    file: str
    line: str  # that it adds to the file
    subject: str  # of its commit


class Project(NamedTuple):
    name: str
    guidance: Mapping[str, str]
    jobs: Sequence[Job]
    test: str  # the command that works
    passed: str  # what that prints; {n} is a count
    failed: str
    sessions: tuple[int, int]  # before the owner first acts on a proposal, and after

    def job(self, number: int) -> Job:
        """The latest sessions each have a job of their own, and the earlier ones tidy the same files."""
        place = number - sum(self.sessions)
        job = self.jobs[place % len(self.jobs)]
        if place >= -len(self.jobs):
            return job
        prompt, subject = CHORES[number % len(CHORES)]
        name = PurePosixPath(job.file).stem
        return Job(prompt.format(job.file), job.file, f"{self.comment} Tidied.", subject.format(name))

    @property
    def comment(self) -> str:
        return "#" if self.jobs[0].file.endswith(".py") else "//"


def _jobs(table: str) -> list[Job]:
    return [Job(*(cell.strip() for cell in row.split(" | "))) for row in table.strip().split("\n\n")]


SHOP = Project(
    "shop",
    {
        "CLAUDE.md": "# shop\n\nThe order and checkout service. Python 3.12, FastAPI and Postgres.\n\n"
        "## Commands\n\n- Start the database with `docker-compose up -d db`.\n"
        "- Format with `uv run ruff format`.\n\n## Style\n\n- Money is whole cents, never a float.\n",
        ".claude/skills/migrate/SKILL.md": "---\nname: migrate\ndescription: Write and check a schema change."
        "\nrole: execution\n---\n\nAdd a numbered file, run it forwards and back, then run the tests.\n",
        ".claude/skills/review/SKILL.md": "---\nname: review\ndescription: Review the open diff.\n"
        "role: verification\n---\n\nRead the diff, and list what could break, worst first.\n",
    },
    _jobs("""
Why is the checkout total a cent off for three-item carts? | src/checkout/totals.py
 | ROUND_EACH_LINE = False | fix: round the checkout total once

Add gift cards as a payment method | src/payments/methods.py
 | GIFT_CARD = "gift_card" | feat: accept gift cards

The order list takes four seconds for big accounts | src/orders/queries.py
 | PAGE_SIZE = 50 | perf: page the order list

Expired coupons are still accepted on their last night | src/checkout/coupons.py
 | EXPIRES_IN_ZONE = "UTC" | fix: expire coupons at midnight UTC

Send a receipt when a refund goes through | src/mail/receipts.py
 | REFUND = "refund.html" | feat: mail a receipt for refunds

Reserve stock while a cart is in checkout | src/stock/holds.py
 | HOLD_MINUTES = 15 | feat: hold stock in checkout

Payment webhooks get processed twice after a retry | src/payments/webhooks.py
 | IDEMPOTENT = True | fix: process each webhook once

Export the month's orders as CSV | src/orders/export.py
 | COLUMNS = ("id", "total") | feat: export orders as CSV

Free shipping ignores the discount | src/checkout/shipping.py
 | AFTER_DISCOUNT = True | fix: test free shipping after discounts

Split the address parser out of the order model | src/orders/address.py
 | LINES = 3 | refactor: move address parsing out

Rate-limit the login endpoint | src/auth/limits.py | TRIES_A_MINUTE = 5 | feat: limit login attempts

Tax is wrong for orders shipped abroad | src/checkout/tax.py | BY_DESTINATION = True | fix: tax by destination

Let support staff cancel an unshipped order | src/orders/cancel.py
 | STATES = ("paid",) | feat: cancel unshipped orders

Add a health check for the load balancer | src/app/health.py | PATH = "/healthz" | feat: add a health check

Warn when a product is nearly sold out | src/stock/alerts.py | LOW_STOCK = 5 | feat: warn of low stock

Password reset links never expire | src/auth/reset.py | VALID_HOURS = 2 | fix: expire reset links

Log slow queries with their request id | src/app/logs.py | SLOW_MS = 250 | chore: log slow queries

Support partial refunds | src/payments/refunds.py | PARTIAL = True | feat: refund part of an order

Merge a guest's cart into their account at login | src/auth/guests.py
 | MERGE_CARTS = True | feat: merge guest carts

Search misses products with accents in the name | src/catalog/search.py
 | FOLD_ACCENTS = True | fix: fold accents in search

Retry the carrier's label API with backoff | src/orders/labels.py | RETRIES = 4 | feat: retry shipping labels

Show prices in the buyer's currency | src/catalog/prices.py
 | CURRENCIES = ("EUR", "USD") | feat: add currencies

Delete carts abandoned for ninety days | src/app/cleanup.py | KEEP_DAYS = 90 | chore: delete old carts
"""),
    "uv run pytest -q",
    "{n} passed in 3.41s",
    "FAILED tests/test_orders.py::test_total - assert 1999 == 2000\n1 failed, {n} passed in 3.52s",
    (14, 32),
)

STOREFRONT = Project(
    "storefront",
    {
        "CLAUDE.md": "@AGENTS.md\n",
        "AGENTS.md": "# storefront\n\nThe web shop. React and TypeScript, in one workspace.\n\n"
        "## Commands\n\nTest with `pnpm test`.\nInstall with `npm install`.\n\n"
        "## Style\n\n- One component to a file.\n",
    },
    _jobs("""
Add a dark theme to the product page | web/src/theme.ts | export const dark = true; | feat: add a dark theme

The cart badge shows a stale count after removing an item | web/src/CartBadge.tsx
 | export const live = true; | fix: refresh the cart badge

Lazy-load the gallery images | web/src/Gallery.tsx | export const lazy = true; | perf: lazy-load the gallery

Make the size picker work with a keyboard | web/src/SizePicker.tsx
 | export const roving = true; | feat: pick sizes by keyboard

Remember the filters in the URL | web/src/filters.ts
 | export const inUrl = true; | feat: keep filters in the URL

Show a skeleton while reviews load | web/src/Reviews.tsx
 | export const rows = 3; | feat: add a reviews skeleton

The header jumps when the banner closes | web/src/Header.tsx
 | export const height = 64; | fix: hold the header's height

Add a wish list button | web/src/WishList.tsx | export const most = 100; | feat: add a wish list

Validate the postcode as it is typed | web/src/Address.tsx
 | export const eager = true; | feat: check postcodes

Upgrade the router and clear its warnings | web/src/routes.ts
 | export const v7 = true; | chore: upgrade the router

Translate the checkout into German | web/src/locales.ts | export const de = true; | feat: add German
"""),
    "pnpm test",
    " Test Files  14 passed (14)\n      Tests  {n} passed ({n})",
    " FAIL  web/src/CartBadge.test.tsx > shows the count\n      Tests  1 failed | {n} passed",
    (4, 14),
)

BILLING = Project(
    "billing",
    {"AGENTS.md": "# billing\n\nMakes invoices from the shop's orders. The Go module is in `server/`.\n"},
    _jobs("""
Number invoices without gaps | server/invoice/number.go
 | const gapless = true | feat: number invoices in order

Prorate a plan changed in mid-month | server/plan/prorate.go | const byDay = true | feat: prorate plan changes

The PDF cuts off long company names | server/pdf/layout.go | const wrapNames = true | fix: wrap company names

Send a reminder for overdue invoices | server/dunning/remind.go
 | const afterDays = 7 | feat: remind when overdue

Issue credit notes for refunds | server/invoice/credit.go | const prefix = "CN" | feat: issue credit notes

Check VAT numbers before invoicing | server/tax/vat.go | const strict = true | feat: check VAT numbers

Run the monthly batch in parallel | server/batch/run.go | const workers = 8 | perf: invoice in parallel

Match bank transfers to open invoices | server/bank/match.go | const fuzzy = true | feat: match transfers
"""),
    "cd server && go test ./...",
    "ok  \texample.com/billing/invoice\t0.{n}s",
    "--- FAIL: TestProrate (0.00s)\n    prorate_test.go:{n}: got 1033, want 1034\nFAIL",
    (6, 7),
)

PROJECTS = (SHOP, STOREFRONT, BILLING)
