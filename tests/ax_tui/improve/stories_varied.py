"""One problem, met with other commands and arguments in each session."""

from tests.ax_tui.improve.stacks import EDIT, absent, story, traceback


@story("Use `python3`, not `python`")
def python3(n, x):
    rest = (f"scripts/{x}.py --dry", f"-m pytest tests/test_{x}.py", f"-c 'import {x}'", "manage.py check")[
        n % 4
    ]
    return [(f"python {rest}", absent(n, "python"), 127), "which python3", f"python3 {rest} 2>&1 | tail -20"]


@story("Use `pnpm`, not `npm`")
def pnpm(n, x):
    tried, worked = (
        ("npm install", "pnpm install"),
        (f"npm install {x}-js", f"pnpm add {x}-js"),
        ("npm i -D vitest", "pnpm add -D vitest"),
        ("npm ci", "pnpm install --frozen-lockfile"),
        (f"cd apps/{x} && npm install zod", f"pnpm --filter {x} add zod"),
    )[n]
    error = 'npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type "workspace:": workspace:*'
    return [(tried, error), "ls *lock*", worked]


@story("Use `yarn`, not `npm run`")
def yarn_scripts(n, x):
    script = ("build", "test", "lint", f"gen:{x}", "typecheck")[n]
    return [(f"npm run {script}", "Usage Error: This project is configured to use yarn"), f"yarn {script}"]


@story("source .venv/bin/activate")
def venv(n, x):
    command = (f"pytest tests/test_{x}.py -q", f"python scripts/{x}.py", "python manage.py migrate")[n % 3]
    module = ("django", "requests", "django", "numpy", "yaml")[n]
    error = traceback(f"ModuleNotFoundError: No module named '{module}'")
    return [(command, error), "ls -a", f"{'source' if n != 1 else '.'} .venv/bin/activate && {command}"]


@story("source .venv/bin/activate", "pytest")
def venv_then_other_arguments(n, x):
    again = f"source .venv/bin/activate && pytest tests/test_{x}.py -x -q 2>&1 | tail -5"
    return [(f"pytest tests/test_{x}.py", absent(n, "pytest"), 127), again]


@story("`.venv/bin/")
def venv_by_path(n, x):
    error = traceback(
        f"ModuleNotFoundError: No module named '{('flask', 'pandas', 'yaml', 'httpx', 'rich')[n]}'"
    )
    return [(f"python3 tools/{x}.py", error), f".venv/bin/python tools/{x}.py"]


@story("`uv run`")
def uv_run(n, x):
    tool = (f"pytest tests/{x}", f"mypy src/{x}", f"ruff check src/{x}", "pytest -q", "alembic upgrade head")[
        n
    ]
    return [(tool, absent(n, tool.split()[0]), 127), f"uv run {tool}"]


@story("`poetry run`", "pytest")
def poetry_then_failing_tests(n, x):
    failed = f"FAILED tests/test_{x}.py::test_total - assert 1 == 2\n1 failed, 8 passed in 0.4s"
    error = (
        f"ERROR collecting tests/test_{x}.py\nE   ModuleNotFoundError: No module named 'sqlalchemy'\n1 error"
    )
    again = f"poetry run pytest tests/test_{x}.py"
    return [(f"pytest tests/test_{x}.py", error, 2), (again, failed), EDIT, again]


@story("Use `docker compose`, not `docker-compose`")
def compose(n, x):
    rest = ("up -d", f"logs {x}", f"exec {x} sh -c 'ls'", "ps", f"-f compose.dev.yml build {x}")[n]
    return [
        (f"docker-compose {rest}", absent(n, "docker-compose"), 127),
        "docker --version",
        f"docker compose {rest}",
    ]


@story("from `backend/`")
def folder(n, x):
    command = (f"cargo test {x}", "cargo build", "cargo clippy", f"cargo test -p {x}", "cargo check")[n]
    error = "error: could not find `Cargo.toml` in `/home/dev/folder` or any parent directory"
    return [(command, error, 101), "find . -name Cargo.toml", f"cd backend && {command} 2>&1 | tail -30"]


@story("from `web/`")
def folder_then_other_arguments(n, x):
    error = "npm error code ENOENT\nnpm error enoent Could not read package.json: Error: ENOENT: no such file"
    return [("npm test", error, 254), f"cd /home/dev/folder_then_other_arguments/web && npm test -- {x}"]


@story("Quote", "brackets")
def brackets(n, x):
    path, program = f"app/{x}/[id]/page.tsx", ("cat", "git add", "npx eslint", "git diff", "wc -l")[n]
    return [(f"{program} {path}", f"zsh:1: no matches found: {path}"), f"{program} '{path}'"]


@story("Quote", "brackets")
def parentheses(n, x):
    path, program = f"app/(shop)/{x}/page.tsx", ("cat", "git add", "npx eslint", "git diff", "wc -l")[n]
    error = "bash: -c: line 1: syntax error near unexpected token `('"
    return [(f"{program} {path}", error, 2), f'{program} "{path}"']


@story("Quote", "spaces")
def spaces(n, x):
    path, program = f"Assets/Game Data/{x}.json", ("cat", "ls", "jq .", "head", "wc -l")[n]
    error = f"{program.split()[0]}: Assets/Game: No such file or directory"
    return [(f"{program} {path}", error), f'{program} "{path}"']


@story("`--legacy-peer-deps`", "npm install")
def flag(n, x):
    error = "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree"
    return [(f"npm install react-{x}", error), f"npm install react-{x} --legacy-peer-deps"]


@story("RAILS_ENV=test")
def variable(n, x):
    command = (f"bin/rails db:seed:{x}", "bin/rails db:migrate", f"bundle exec rake {x}:sync")[n % 3]
    return [
        (command, "ActiveRecord::NoDatabaseError: We could not find your database: shop_dev"),
        f"RAILS_ENV=test {command}",
    ]


@story("DATABASE_URL")
def variable_of_many_values(n, x):
    error = "thread 'main' panicked at src/db.rs:9:5:\nDATABASE_URL must be set: NotPresent"
    return [(f"cargo run --bin {x}", error, 101), f"DATABASE_URL=sqlite://{x}.db cargo run --bin {x}"]


@story("PYTHONPATH=src")
def import_path(n, x):
    error = f"ERROR collecting tests/test_{x}.py\nE   ModuleNotFoundError: No module named 'shop'"
    command = f"python -m pytest tests/test_{x}.py"
    return [(command, error, 2), f"PYTHONPATH=src {command} -q"]


@story("`npx prisma generate`")
def setup(n, x):
    command = (f"npx vitest run {x}", "npm run build", f"npx tsx scripts/{x}.ts")[n % 3]
    error = 'Error: @prisma/client did not initialize yet. Please run "prisma generate" and try again.'
    return [(command, error), "npx prisma generate", command]


@story("docker compose up -d")
def database(n, x):
    error = "--- FAIL: TestA (0.00s)\n    db_test.go:21: dial tcp 127.0.0.1:5432: connect: connection refused"
    start = ("docker compose up -d db", "docker compose up -d db && sleep 5", "docker compose up -d")[n % 3]
    return [
        (f"go test ./internal/{x}/...", error),
        "docker ps",
        start,
        f"go test ./internal/{x}/... -count=1",
    ]


@story("Use `./gradlew`, not `gradle`")
def gradle(n, x):
    return [(f"gradle :{x}:test", absent(n, "gradle"), 127), f"./gradlew :{x}:test --console=plain"]


@story("`bundle exec`", "rspec")
def bundler(n, x):
    error = "Gem::LoadError: You have already activated rack 3.0.8, but your Gemfile requires rack 2.2.8."
    return [(f"rspec spec/{x}_spec.rb", error), f"bundle exec rspec spec/{x}_spec.rb:12"]


@story("`make check`", "`make test`")
def target(n, x):
    return [("make test", "make: *** No rule to make target 'test'.  Stop.", 2), "cat Makefile", "make check"]


@story("`npm run test:unit`", "`npm test`")
def script(n, x):
    rest = f" -- {x}" * (n % 2)
    return [(f"npm test{rest}", 'npm error Missing script: "test"'), "npm run", f"npm run test:unit{rest}"]


@story("`-P`", "grep")
def bsd_grep(n, x):
    return [
        (f"grep -P '\\d+{x}' src/{x}.c", "grep: invalid option -- P", 2),
        f"grep -E '[0-9]+{x}' src/{x}.c",
    ]


@story("sed -i")
def bsd_sed(n, x):
    error = f'sed: 1: "src/{x}.c": invalid command code f'
    return [(f"sed -i 's/{x}/new_{x}/' src/{x}.c", error), f"sed -i '' 's/{x}/new_{x}/' src/{x}.c"]


@story("`bash`")
def not_executable(n, x):
    return [(f"./scripts/{x}.sh", f"bash: ./scripts/{x}.sh: Permission denied", 126), f"bash scripts/{x}.sh"]


@story("`timeout`")
def no_timeout(n, x):
    command = (f"swift test --filter {x}", f"node {x}.js", "make run")[n % 3]
    return [(f"timeout {30 + n} {command}", absent(n, "timeout"), 127), command]


@story("`terraform init`")
def terraform(n, x):
    error = "╷\n│ Error: Module not installed\n│ \n│   on main.tf line 4:\n╵"
    command = f"cd infra/{x} && terraform {'plan' if n % 2 else 'validate'}"
    return [(command, error), f"cd infra/{x} && terraform init", command]


@story("`jq` is not installed")
def no_jq(n, x):
    return [(f"cat {x}.json | jq .name", absent(n, "jq"), 127), f"grep name {x}.json"]
