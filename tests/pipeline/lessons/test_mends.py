"""The word that an error blames is stopped in its role, and the advice says what to use."""

import pytest

from tests.pipeline.lessons.scripts import Taught, learned, runs, sh, sql, step
from thence import TaskStep

FILES = ["amber", "brisk", "cedar", "dune", "ember", "fjord", "grove", "heath"]


@pytest.fixture(scope="module")
def project():
    script = [
        sql("SELECT u.email FROM users u WHERE id = 3", "no such column: u.email"),
        sql("SELECT u.email_address FROM users u WHERE id = 3"),
        sql("SELECT total FROM orders", 'relation "orders" does not exist\nLINE 1: SELECT total'),
        sql("SELECT name FROM sqlite_master", output="sales_orders, users"),
        sql("SELECT total FROM sales_orders"),
        sh(
            "git checkout master", "error: pathspec 'master' did not match any file(s) known to git"
        ),
        sh("git checkout main"),
        sh("make test", "make: *** No rule to make target 'test'.  Stop."),
        sh("cat Makefile"),
        sh("make check"),
        sh("gh pr diff 7 --stat", "unknown flag: --stat\n\nUsage:  gh pr diff [flags]"),
        sh("gh pr diff 7"),
        step("find", "find() got an unexpected keyword argument 'term'", term="x", limit=2),
        step("find", query="x", limit=2),
    ]
    return Taught(script, script, script)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (sql("select Email from USERS"), "Use the column `email_address` of users, not `email`"),
        (sql("SELECT 1 FROM users JOIN orders ON 1"), "Use the table `sales_orders`, not `orders`"),
        (sh("cd app && git checkout master"), "Use `git checkout main`, not `git checkout master`"),
        (sh("CI=1 make test 2>&1 | tail"), "Use `make check`, not `make test`"),
        (sh("gh pr diff 99 --stat"), "Leave `--stat` out of `gh pr diff`"),
        (step("find", term="y"), "Use the argument `query`, not `term`"),
    ],
)
def test_three_runs_teach_the_replacement(project, call, advice):
    assert project.check(call).startswith(advice)


@pytest.mark.parametrize(
    "call",
    [
        sql("SELECT email_address AS email FROM users ORDER BY email"),
        sql("SELECT email FROM staff"),
        sql("SELECT id FROM users WHERE note = 'email orders'"),
        sql("WITH orders AS (SELECT 1 AS a) SELECT a FROM orders"),
        sh("grep master NOTES.md"),
        sh("git branch -m master main"),
        sh("git checkout -b master"),
        sh("echo 'make test' && go test ./..."),
        sh("git diff --stat"),
    ],
)
def test_the_same_word_in_another_role_is_not_stopped(project, call):
    assert not project.check(call)


@pytest.mark.parametrize(
    ("column", "told"),
    [
        ("emailaddress", "Use `email_address`, not `emailaddress`."),
        ("address", "Use `email_address`, not `address`."),
        ("total", "`total` is a column of sales_orders, not of users."),
        ("phone", "The columns of users that have worked include `email_address`, `id`."),
    ],
)
def test_a_new_wrong_name_is_answered_from_those_that_have_worked(project, column, told):
    assert project.remedy(sql(f"SELECT {column} FROM users", f"no such column: {column}")) == told


def test_a_prompt_is_given_the_right_names_and_no_wrong_one(project):
    briefs = " ".join(rule.brief for rule in project.rules())
    assert all(name in briefs for name in ("`git checkout main`", "`make check`"))
    assert not any(
        name in briefs for name in ("`email`", "`orders`", "make test", "checkout master")
    )


def test_with_no_recovery_the_errors_own_suggestion_is_given():
    error = (
        "git: 'stauts' is not a git command. See 'git --help'.\n\n"
        "The most similar command is\n\tstatus"
    )
    assert "`git status`" in Taught(*[[sh("git stauts", error)]] * 3).check(sh("git stauts -s"))


def test_a_word_that_an_error_only_mentions_is_not_banned():
    taken = [sql("INSERT INTO users (email) VALUES ('a')", "UNIQUE constraint failed: users.email")]
    assert learned(runs(*[taken] * 6)) == []


def test_paths_count_from_the_project_so_that_teammates_share_lessons():
    def script(n):
        missing, there = (f"/home/{FILES[n]}/shop/conf/app.{end}" for end in ("yml", "yaml"))
        return [step("read", f"No such file: {missing}", path=missing), step("read", path=there)]

    taught = Taught(*map(script, range(3)), cwd=lambda n: f"/home/{FILES[n]}/shop")
    elsewhere = TaskStep(task="Fix it", cwd="/srv/worktree-2")
    told = taught.check(step("read", path="/srv/worktree-2/conf/app.yml"), elsewhere)
    assert told.startswith("Use `conf/app.yaml` as path, not `conf/app.yml`")
    assert not taught.check(step("read", path="/srv/worktree-2/old/conf/app.yml"), elsewhere)


def test_an_operator_that_the_shell_lacks_is_stopped_and_the_one_that_works_is_named():
    error = (
        "At line:1 char:8\n+ {}\n+        ~~\n"
        "The token '&&' is not a valid statement separator in this version.\n"
        "    + CategoryInfo          : ParserError: (:) [], ParentContainsErrorRecordException\n"
        "    + FullyQualifiedErrorId : InvalidEndOfLine"
    )
    lines = [
        f"cd {name} && {program}"
        for name, program in zip(FILES, ("ls", "dir", "pwd"), strict=False)
    ]
    taught = Taught(*([sh(x, error.format(x)), sh(x.replace(" &&", ";"))] for x in lines))
    assert taught.check(sh("npm ci && npm test")).startswith("Use `;`, not `&&`")
    assert not taught.check(sh("echo 'a && b'; ls"))


def test_a_command_that_needs_a_prefix_is_stopped_without_it():
    error, prefix = "ModuleNotFoundError: No module named 'yaml'", "source .venv/bin/activate &&"
    lines = [f"python {name}.py" for name in FILES[:3]]
    taught = Taught(*([sh(line, error), sh(f"{prefix} {line}")] for line in lines))
    assert taught.check(sh("python new.py")).startswith(f"Begin with `{prefix}`")
    for line in (
        f"{prefix} python new.py",
        ". .venv/bin/activate; python x.py",
        ".venv/bin/python x.py",
        "ls",
    ):
        assert not taught.check(sh(line))


def test_a_tool_that_refuses_relative_paths_is_given_absolute_ones():
    paths = ["a.py", "src/b.py", "./c.txt"]
    taught = Taught(
        *(
            [
                step("read_file", f"File path must be absolute: {p}", path=p),
                step("read_file", path=f"/w/{p}"),
            ]
            for p in paths
        )
    )
    assert "an absolute path" in taught.check(step("read_file", path="docs/new.md"))
    assert not any(taught.check(step("read_file", path=p)) for p in ("/etc/x", "C:\\w\\a.py"))


def test_a_replacement_that_changes_nothing_is_stopped():
    same = ([step("replace", "No changes to apply", old=word, new=word)] for word in FILES[:3])
    taught = Taught(*same, *([step("replace", old=word, new="z")] for word in FILES))
    assert "differs" in taught.check(step("replace", old="q", new="q"))
    assert not taught.check(step("replace", old="amber", new="brisk"))


def test_an_edit_after_a_commit_is_stopped_until_the_file_is_read_again():
    def script(name):
        read, edit = step("Read", path=f"{name}.py"), step("Edit", path=f"{name}.py")
        stale = step("Edit", "File has been modified since read", path=f"{name}.py")
        return [read, edit, sh("git status"), edit, sh("git commit -m x"), stale, read, edit, edit]

    taught, (*before, stale, read, edit, _) = Taught(*map(script, FILES)), script("new")
    assert "Call Read again for the same path between `git commit` and Edit" in taught.check(
        stale, *before
    )
    assert not taught.check(edit, *before, read)
    assert not taught.check(edit, *before[:3])


def test_a_list_that_is_sent_as_text_is_to_be_sent_as_a_list():
    error = "The parameter `todos` type is expected as `array` but provided as `string`"
    texts = [step("todo", error, todos=f'["{name}", "ship it"]') for name in FILES[:3]]
    taught = Taught(*([text, step("todo", todos=["a", "ship it"])] for text in texts))
    for told in (taught.check(step("todo", todos='["x"]')), taught.remedy(texts[0])):
        assert "as a list" in told
        assert "shorten" not in told


def test_a_date_in_the_wrong_format_is_not_to_be_raised():
    def script(n):
        day = f"2026-03-{10 + n * 7 % 9}"
        return [
            step("book", "bad format", end=day, room="a"),
            step("book", end=f"{day} 10:00", room="a"),
        ]

    told = Taught(*map(script, range(4))).remedy(script(5)[0])
    assert "####-##-## ##:##" in told
    assert "raise" not in told


def test_a_remedy_names_the_step_that_its_error_is_about():
    doors, brake = step("start", "All doors must be locked"), step("start", "Press the brake first")
    lock, press = step("lockDoors"), step("pressBrakePedal")
    taught = Taught(
        *[[doors, lock, press, step("start")], [doors, lock, brake, press, step("start")]] * 4
    )
    assert "lockDoors" in taught.remedy(doors)
    assert "pressBrakePedal first" not in taught.remedy(doors)


def test_advice_that_cannot_be_acted_on_is_not_given():
    def script(n):
        failed = sql(f"SELECT max(a{n}, b) FROM t GROUP BY", "incomplete input")
        return [failed, failed, sql("SELECT 1"), sql(f"SELECT a{n} FROM t")]

    said = " ".join(rule.text for rule in Taught(*map(script, range(12))).rules()).lower()
    assert not any(words in said for words in ("change ", "call sql", "another query"))


def test_one_plain_mistake_is_enough_against_a_background_of_successes():
    good = [[step("plot", start="a", end="b")]] * 3
    taught = Taught(*good, [step("plot", "End date not provided", start="a")])
    assert taught.check(step("plot", start="c")).startswith("Pass end to plot")


def test_an_error_that_is_explained_for_one_tool_is_explained_for_its_sibling():
    def script(tool, n, made_up=False):
        error = "Case not found" * made_up
        return [step("find", output=f"C-{n}0"), step(tool, error, case_id=f"C-{n}{int(made_up)}")]

    closing = [script("close", n * 7 % 20, n % 2 == 0) for n in range(20)]
    taught = Taught(*closing, *(script("reopen", n, n == 3) for n in range(4)))
    assert taught.check(step("reopen", case_id="C-777")).startswith("Look up case_id with find")


def test_a_tool_that_is_in_no_list_that_errors_gave_does_not_exist():
    def made_up(name):
        return [step(name, f"{name} is not a valid tool, try one of [send, find].")]

    taught = Taught(*map(made_up, FILES[:3]), [step("archive")])
    assert "“find” or “send”" in taught.check(step("teleport"))
    assert not any(taught.check(step(name)) for name in ("send", "archive"))


def test_one_long_run_teaches_a_remedy_and_no_list_of_its_paths():
    def write(name):
        path = f"{name}/notes.txt"
        failed = step("write_file", f"ENOENT: no such file or directory, open '{path}'", path=path)
        return [failed, step("create_directory", path=name), step("write_file", path=path)]

    taught = Taught([each for name in FILES[:6] for each in write(name)], user=lambda n: "ann")
    told = taught.remedy(write("maps")[0], user="ann")
    assert "call create_directory first" in told
    assert "amber" not in told


def test_text_that_an_error_demands_is_named():
    error = 'error: the commit message must start with "chore: "'
    taught = Taught(*([step("commit", error, message=f"Add {name}")] for name in FILES[:3]))
    told = taught.check(step("commit", message="Fix: a bug"))
    assert told.startswith("Begin the message of commit with “chore: ”")
    assert not taught.check(step("commit", message="chore: fix"))


def test_a_later_operand_is_named_without_making_up_a_command():
    error = "error: src refspec master does not match any"
    taught = Taught(*[[sh("git push origin master", error), sh("git push origin main")]] * 3)
    told = taught.check(sh("git push -u origin master"))
    assert told.startswith("Use `main` with `git push`, not `master`:")
