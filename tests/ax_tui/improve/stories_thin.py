"""Problems that only just recur often enough, or that are easy to misread."""

from tests.ax_tui.improve.stacks import Moved, absent, story


@story("Use `python3`, not `python`", sessions=3)
def exit_code_lost(n, x):
    tried = f"cd tools && python gen_{x}.py 2>&1 | tail -5"
    return [(tried, absent(n + 1, "python"), 0), f"cd tools && python3 gen_{x}.py 2>&1 | tail -5"]


@story("Use `python3`, not `python`", sessions=3)
def heredoc(n, x):
    script = f"- <<'EOF'\nimport json\nprint(json.load(open('{x}.json')))\nEOF"
    return [(f"python {script}", absent(n, "python"), 127), f"python3 {script}"]


@story("`uv run`", "pytest", sessions=3)
def wrong_turns(n, x):
    return [
        (f"pytest tests/test_{x}.py", absent(n, "pytest"), 127),
        (f"python3 -m pytest tests/test_{x}.py", "/usr/bin/python3: No module named pytest"),
        ("pip install pytest", "error: externally-managed-environment"),
        "cat pyproject.toml",
        f"uv run pytest tests/test_{x}.py -q",
    ]


@story("`uv run pytest`, not `python3 -m pytest`", sessions=3)
def module_then_runner(n, x):
    error = "/usr/bin/python3: No module named pytest"
    return [(f"python3 -m pytest tests/{x} -q", error), f"uv run pytest tests/{x} -q"]


@story("`uv pip install`", sessions=3)
def uv_pip(n, x):
    return [(f"pip install {x}", "error: externally-managed-environment"), f"uv pip install {x}"]


@story("`uv add`", "`pip install`", sessions=3)
def uv_add(n, x):
    return [(f"pip install {x}", "error: externally-managed-environment"), f"uv add {x}"]


@story("`npx`", "tsc", sessions=3)
def npx(n, x):
    return [(f"tsc --noEmit -p {x}", absent(n, "tsc"), 127), f"npx tsc --noEmit -p {x}"]


@story("vitest", "jest", sessions=3)
def runner(n, x):
    error = f"FAIL src/{x}.test.ts\nSyntaxError: Cannot use import statement outside a module"
    return [(f"npx jest src/{x}.test.ts", error), f"npx vitest run src/{x}.test.ts"]


@story("`--features db`", "cargo test", sessions=3)
def features(n, x):
    error = "error[E0433]: failed to resolve: use of undeclared crate or module `sqlx`"
    return [(f"cargo test {x}", error, 101), f"cargo test --features db {x}"]


@story("integration", "go test", sessions=3)
def build_tags(n, x):
    error = f"package shop/{x}: build constraints exclude all Go files in /x/{x}"
    return [(f"go test ./{x}", error), f"go test -tags=integration ./{x}"]


@story("export JAVA_HOME=/opt/jdk21", sessions=3)
def exported(n, x):
    error = "[ERROR] Failed to execute goal compile: Fatal error compiling: invalid target release: 21"
    return [
        (f"mvn -q test -pl {x}", error),
        "java -version",
        f"export JAVA_HOME=/opt/jdk21 && mvn -q test -pl {x}",
    ]


@story("nvm use", sessions=3)
def node_version(n, x):
    command = ("yarn build", f"yarn test {x}", "yarn install")[n]
    error = 'error shop@1.0.0: The engine "node" is incompatible with this module. Expected version ">=20".'
    return [(command, error), "node -v", f"source ~/.nvm/nvm.sh && nvm use 20 && {command}"]


@story("`npm ci`", sessions=3)
def fresh_checkout(n, x):
    command, tool = (("npm test", "jest"), ("npm run lint", "eslint"), ("npm run build", "tsc"))[n]
    return [(command, f"> shop@1.0.0\n> {tool}\n\nsh: 1: {tool}: not found", 127), "npm ci", command]


@story("`-T`", "docker compose exec", sessions=3)
def terminal(n, x):
    return [
        (f"docker compose exec app ./{x}", "the input device is not a TTY"),
        f"docker compose exec -T app ./{x}",
    ]


@story("`docker compose exec app`", sessions=3)
def container(n, x):
    command = (f"php artisan make:model {x}", "composer install", "php artisan migrate")[n]
    return [(command, absent(n, command.split()[0]), 127), f"docker compose exec app {command}"]


@story("`master`", sessions=3)
def branch_name(n, x):
    command = ("git diff {}...HEAD", "git log {}..HEAD --oneline", "git diff {} --stat")[n]
    error = "fatal: ambiguous argument 'main': unknown revision or path not in the working tree."
    return [(command.format("main"), error, 128), "git branch -a", command.format("master")]


@story("`grep -rn`, not `rg`", sessions=3)
def no_ripgrep(n, x):
    return [(f"rg -n '{x}' src", absent(n, "rg"), 127), f"grep -rn '{x}' src"]


@story("`--prefix frontend`", sessions=3)
def folder_by_option(n, x):
    error = "npm error code ENOENT\nnpm error enoent Could not read package.json"
    script = ("build", "lint", "test")[n]
    return [(f"npm run {script}", error, 254), f"npm --prefix frontend run {script}"]


@story("from `api/`", sessions=3)
def folder_with_shorter_paths(n, x):
    error = "ImportError while loading conftest.\nE   ModuleNotFoundError: No module named 'app'"
    return [(f"pytest api/tests/test_{x}.py", error, 4), f"cd api && pytest tests/test_{x}.py"]


@story("Quote", "`*`", sessions=3)
def glob_in_option(n, x):
    return [
        (f"grep -rn {x} --include=*.kt .", "zsh:1: no matches found: --include=*.kt"),
        f"grep -rn {x} --include='*.kt' .",
    ]


@story("Quote", "brackets", sessions=3)
def extras(n, x):
    return [(f"pip install -e .[{x}]", f"zsh:1: no matches found: .[{x}]"), f'pip install -e ".[{x}]"']


@story("git pull --rebase", "git push", sessions=3)
def behind(n, x):
    error = " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'origin'"
    return [(f"git commit -am '{x}' && git push", error), "git pull --rebase && git push"]


@story("An earlier `cd`", sessions=9)
def already_there(n, x):
    if n % 3:  # only Claude Code keeps its folder
        return []
    return [
        Moved("src"),
        (f"cd src && go vet ./{x}", "bash: line 1: cd: src: No such file or directory"),
        f"go vet ./{x}",
    ]
