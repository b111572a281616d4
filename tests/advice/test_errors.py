import pytest

from thence.advice.errors import error_kind, gist

BUILD = "\n".join(f"[{n}/300] Compiling unit{n}.c" for n in range(300))
PYTEST = """Exit code 1
============================= test session starts ==============================
collected 3 items

tests/test_cart.py .F.                                                   [100%]
    def test_total():
>       assert total(cart) == 12
E       KeyError: 'price'
-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html
========================= 1 failed, 2 passed in 0.12s =========================="""


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (f"{BUILD}\nlinker: undefined symbol wombat_init", "linker: undefined symbol wombat_init"),
        (f"{BUILD}\nthe disk caught fire\nSee https://x.example/help", "the disk caught fire"),
        (
            f"a.c:3: error: expected a brace\n{BUILD}\nmake: *** [all] Error 1",
            "#: error: expected a brace",
        ),
        (PYTEST, "KeyError: #"),
        (
            'Traceback (most recent call last):\n  File "a.py"\nValueError: bad 7',
            "ValueError: bad #",
        ),
        ("Exit code 1\n", "exit code 1"),
        (
            "Error: ValueError('card 12 has expired')\n Please fix your mistakes.",
            "ValueError: card # has expired",
        ),
        ("Error: KeyError('price')\n Please fix your mistakes.", "KeyError(#)"),
        ("\x1b[31mError: flight HAT12 is full on May 3, 2024\x1b[0m", "flight # is full on #"),
        ('{"error": {"code": 401, "message": "bad key"}}', "status 401: bad key"),
        (
            "Error code: 400 - {'error': {'message': 'too long', 'x': 1}}",
            "Error code: 400 - too long",
        ),
        ("total price is 404, but paid 500", "total price is #, but paid #"),
        ("can't find user's file", "can't find user's file"),
        ("  ", "no error message"),
        (
            "RuntimeError: exit code 1\nerror: src refspec master does not match any\n"
            "error: failed to push some refs to 'origin'",
            "src refspec master does not match any",
        ),
        (
            "CalledProcessError: Command 'make' returned non-zero exit status 2.\nno rule for all",
            "no rule for all",
        ),
        (
            'HTTP 422: {"detail":[{"loc":["body","zone"],"msg":"Field required"}]}',
            "HTTP 422: zone: Field required",
        ),
        (
            "ValidationError: 1 validation error for Order\nitems.0.sku\n  Field required "
            "[type=missing, input_value={}, input_type=dict]\n    For further information visit x",
            "sku: Field required",
        ),
        (
            "InputValidationError: Grep failed due to the following issue:\nA pattern is missing",
            "InputValidationError: Grep failed due to the following issue: A pattern is missing",
        ),
    ],
)
def test_the_kind_is_the_telling_line_without_what_varies(message, kind):
    assert error_kind(message) == kind


@pytest.mark.parametrize(
    "template",
    [
        "cat: {}: No such file or directory",
        "FileNotFoundError: [Errno 2] No such file or directory: '{}'",
        "No such file: {}",
    ],
)
def test_missing_files_are_one_kind(template):
    names = [
        "notes",
        "a/b",
        "/srv/x y/z.txt".replace(" ", "_"),
        "Größe.md",
        "C:\\tmp\\a.csv",
        "~/.rc",
    ]
    assert len({error_kind(template.format(name)) for name in names}) == 1


@pytest.mark.parametrize(
    "template",
    ["HTTP {}", "{} Client Error for url: https://a.example/1", "failed with status code {}"],
)
def test_status_codes_are_different_kinds(template):
    assert error_kind(template.format(401)) != error_kind(template.format(429))


def test_an_echo_of_an_argument_is_masked():
    assert (
        error_kind("no account for Ada Quill", {"who": {"name": "Ada Quill"}}) == "no account for #"
    )


def test_the_gist_of_a_long_output_keeps_its_ends_and_its_cause():
    kept = gist(f"Starting\n{BUILD}\nld: cannot find wombat\n{BUILD}\nFinished", 1_000)
    assert len(kept) <= 1_000
    assert all(part in kept for part in ("Starting", "cannot find wombat", "Finished"))


def test_an_argument_that_an_error_quotes_whole_is_not_its_cause():
    code = 'if err != nil {\n\treturn errors.New("error: cannot open")\n}'
    kind = error_kind(f"String not in file.\nString: {code}", {"old": code})
    assert kind.startswith("String not in file")
