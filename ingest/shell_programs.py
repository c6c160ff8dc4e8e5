"""What the shell reader knows about particular programs."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def names(text: str) -> frozenset[str]:
    """Names that may hold a space, such as `git log`, parted by commas or lines."""
    return frozenset(name.strip() for name in text.replace("\n", ",").split(","))


# Programs and subcommands that run the command which follows them.
WRAPPERS = _set(
    "sudo doas env time timeout gtimeout nohup nice ionice stdbuf command builtin exec xargs caffeinate "
    "setsid unbuffer watch wsl cross-env dotenv npx bunx pnpx uvx xvfb-run corepack"
)
RUNNERS = {
    "uv": ("run",),
    "poetry": ("run",),
    "pipenv": ("run",),
    "pdm": ("run",),
    "pipx": ("run",),
    "rye": ("run",),
    "conda": ("run",),
    "bundle": ("exec",),
    "npm": ("exec",),
    "pnpm": ("exec", "dlx"),
    "yarn": ("exec", "dlx"),
    "bun": ("x",),
    "fnm": ("exec",),
    "mise": ("exec", "x"),
}
SHELLS = _set("sh bash zsh dash ksh fish pwsh powershell cmd")
KEYWORDS = _set("if then elif else fi while until do done esac ! { }")
HEADERS = _set("for case select function")  # what follows these is not a command
CHANGES_FOLDER = _set("cd pushd set-location push-location")
# They prepare or decorate the command that matters.
INCIDENTAL = CHANGES_FOLDER | _set(
    "popd pop-location export unset set source . echo printf sleep true false : [ [[ test pwd trap local "
    "declare exit wait clear shopt ulimit nvm fnm write-host write-output start-sleep"
)

SEARCHERS = names(
    """rg, grep, egrep, fgrep, ag, ack, find, fd, git grep, which, command, pgrep, lsof, findstr, where
    whereis, get-command"""
)
READERS = SEARCHERS | names(
    """cat, head, tail, sed, awk, nl, less, bat, ls, tree, wc, stat, file, du, sort, uniq, cut, tr, jq, yq
    diff, cmp, xxd, od, hexdump, column, basename, dirname, realpath, readlink, date, read, get-content
    get-childitem, select-string, select-object, test-path, where-object, sort-object, measure-object
    format-table, format-list, out-string, out-null, git status, git diff, git log, git show, git blame
    git ls-files, git ls-tree, git rev-parse, git rev-list, git merge-base, git describe"""
)
CHANGERS = names(
    """rm, rmdir, mv, cp, mkdir, touch, ln, chmod, chown, patch, unzip, gofmt, cargo fmt, go fmt, git checkout
    git switch, git restore, git reset, git stash, git apply, git merge, git rebase, git pull, git cherry-pick
    git revert, git clean, git mv, git rm, remove-item, set-content, copy-item, move-item, new-item"""
)
# Small steps on the way to another command.
CHORES = names(
    """mkdir, mktemp, touch, chmod, tee, kill, pkill, killall, ps, foreach-object, git add, git fetch
    git branch, git remote, git config"""
)

SCRIPT_RUNNERS = _set("npm pnpm yarn bun deno composer mise hatch")
TASK_RUNNERS = _set("make just task rake mvn mvnw gradle gradlew sbt nx turbo")  # each operand is a target
WITH_SUBCOMMANDS = (
    SCRIPT_RUNNERS
    | TASK_RUNNERS
    | _set(
        "git gh glab jj uv poetry pip cargo go docker podman docker-compose kubectl helm terraform dotnet "
        "mix swift zig bazel flutter dart brew apt apt-get systemctl aws gcloud az bundle rails"
    )
)

# Options whose value is the next word, which is therefore no operand.
VALUE_OPTIONS = {
    program: _set(options)
    for programs, options in (
        ("sudo doas", "-u -g -h -p -C -D --user --group"),
        ("env", "-u -C --unset --chdir"),
        ("timeout gtimeout", "-s -k --signal --kill-after"),
        ("nice ionice watch", "-n -c"),
        ("time", "-f -o"),
        ("xargs", "-I -n -P -L -d -s -a -E"),
        ("wsl", "-d -u --cd --distribution"),
        ("dotenv", "-e -f"),
        ("npx bunx pnpx", "-p --package"),
        ("uv uvx", "-p --python --with --from --project --directory --extra --group --package --env-file"),
        ("fnm", "--using"),
        ("conda", "-n -p --name"),
        ("git", "-C -c -m -F --git-dir --work-tree --message --grep --author"),
        ("gh glab", "-R -X -H -f -F -q -t -b --repo --method --jq --json --title --body"),
        ("npm", "-w --prefix --workspace"),
        ("pnpm yarn bun", "-C -F --dir --filter --cwd"),
        ("make just", "-C -f --directory --file --justfile"),
        ("go", "-C -run -o -tags -count -timeout -bench"),
        ("cargo", "-p --package --manifest-path --features"),
        ("docker podman docker-compose", "-H --context --file"),
        ("kubectl helm", "-n --namespace --context --kubeconfig"),
        ("aws gcloud", "--profile --region --project"),
        ("pytest", "-k -m -n -p -c"),
        ("python", "-W -X"),
        ("grep egrep rg", "-A -B -C -m -g -t --glob --type --include --exclude"),
        ("head tail", "-n -c"),
        ("curl", "-X -H -d -o -u -w -m -A -F -b --request --header --data --data-raw --output --max-time"),
        ("ssh scp", "-i -o -l -F -J -L -R -P"),
    )
    for program in programs.split()
}
VALUE_OPTIONS["ssh"] |= {"-p"}

CHECKERS = _set(
    "pytest py.test unittest tox nox ruff mypy pyright basedpyright ty pylint flake8 py_compile compileall "
    "tsc tsgo vue-tsc svelte-check eslint oxlint stylelint jest vitest mocha ava karma rspec rubocop phpunit "
    "phpstan golangci-lint staticcheck shellcheck hadolint actionlint yamllint markdownlint "
    "markdownlint-cli2 vale swiftlint ktlint ctest bats textlint pre-commit xcodebuild msbuild ninja "
    "rustc javac gcc g++ clang clang++ invoke-pester lint-imports knip publint commitlint cspell codespell "
    "typos tflint luacheck bandit govulncheck"
)
# These check only when a subcommand or flag says so.
SOMETIMES_CHECKERS = _set(
    "biome prettier black isort playwright cypress next vite astro ng hugo mkdocs cmake node buf manage.py "
    "oxfmt dprint rustfmt stylua webpack tsup"
)
CHECK_WORDS = _set(
    "test tests typecheck tsc lint check checks build vet clippy nextest compile verify validate e2e "
    "analyze credo"
)
# Their subcommands are mostly about other things: `git check-ignore`, `gh pr checks`.
NEVER_CHECKERS = _set("git gh glab jj brew apt apt-get systemctl aws gcloud az kubectl")

# An unknown program wraps one of these when it is given one to run: `tracer git status`.
WELL_KNOWN = (
    (WITH_SUBCOMMANDS | CHECKERS) - _set("task mix bundle rails unittest pre-commit")
    | _set("python python3 node npx bunx uvx corepack ruby biome prettier playwright")
    | _set("grep rg cat sed awk wc jq curl wget")
)
# These are as often a program's own subcommand, so they count only before an option or a path.
ALSO_SUBCOMMANDS = _set("ls find diff tree head tail")
RUN_WORDS = _set("run exec proxy wrap test lint")  # may stand between the two: `tracer run git status`
# Their operands are names or text, so `man git` does not run git.
NOT_WRAPPERS = (
    WITH_SUBCOMMANDS | CHECKERS | SOMETIMES_CHECKERS | SHELLS | INCIDENTAL | READERS | CHANGERS | CHORES
    | WELL_KNOWN
    | _set(
        "man info help tldr type hash alias unalias pidof service ssh scp rsync tar zip code vi vim nano "
        "open dir del tsx perl php java pyenv asdf volta rustup get-process stop-process get-help"
    )
) - {"fnm"}  # fmt: skip
