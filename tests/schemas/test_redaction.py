import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import secrets
from benchmarks.redaction import leaks
from thence import LimitExceededError, Note, ToolCall
from thence.schemas import batches, limits
from thence.schemas.redaction import redact, redact_text
from thence.schemas.steps import ActionStep

KEY = "Zx81" + "kQ7w" * 8


@pytest.mark.parametrize(
    "marked",
    [
        "password: «Hunter!23»",
        "POSTGRES_PASSWORD: «postgres»",
        "POSTGRES_PASSWORD: «password»",
        "password=«ab&cd1234xyz»",
        "DB_PASS=«swordfish»\nDB_PORT=5432",
        "API key: «9f8e7d6c5b4a»",
        "<password>«open sesame»</password>",
        'password = "«it\'s \\"hard\\"»"',
        "login(user=bob, password=«hunter2»)",
        f"curl -H 'Authorization: Bearer «{KEY}»'",
        "curl -H 'Authorization: Bearer «abcdefghijklmnop»'",
        f"Authorization: Basic «{KEY}»",
        "postgres://app:«p@ss:w0rd»@db/orders",
        f"postgres://app:«a/{KEY}»@db/orders",
        f"key «sk-ant-api03-{KEY}»",
        f'"line\\n«ghp_{KEY}»"',
        f"«thence_{KEY}»",
        f"mysql --password «{KEY}» orders",
        f"curl -u bob:«{KEY}» https://example.org",
        f"VAULT_TOKEN=«hvs.{KEY}»",
        f"Cookie: «theme=dark; session={KEY}»",
        f"AccountName=a;AccountKey=«{KEY}»;",
        f"GET /x?api_key=«{KEY}»&page=2",
        f"GET /x?page=2&key=«{KEY}»",
        "Server=db;Uid=sa;Pwd=«letmein»",
        f"Pwd=«{KEY}»;Uid=sa",
        f'"{{\\"client_secret\\": \\"«{KEY}»\\"}}"',
        f"access_token=«{KEY * 40}»&scope=read",
        f"«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{KEY}»",
        f"«-----BEGIN RSA PRIVATE KEY-----\n{KEY}\n-----END RSA PRIVATE KEY-----»\nmore",
        "unzip -o -P «TulipHarbour» books.zip",
        "zip -rP '«Tulip Harbour»' books.zip books/",
        "7z x books.7z -p«TulipHarbour» -oout",
        'cd /tmp && 7za a -p"«Tulip Harbour»" books.7z',
        "unrar x -p«tulip» books.rar",
        "htpasswd -b /etc/nginx/.htpasswd ana «TulipHarbour» && nginx -s reload",
        "htpasswd -c -B -b users ana '«Tulip Harbour»'",
        "htpasswd -nbBC 10 ana «TulipHarbour» > users",
        "htpasswd -nb ana «TulipHarbour» 2>/dev/null",
        "gh secret set DEPLOY --repo a/b --body «TulipHarbour»",
        'gh secret set DEPLOY \\\n  -b"«Tulip Harbour»"',
        "openssl enc -aes256 -in a -k «TulipHarbour»",
        "openssl pkcs12 -export -passout pass:«TulipHarbour»",
        "keytool -list -storepass «changeme1»",
        "sqlcmd -S db -U sa -P «TulipHarbour»",
        "ssh-keygen -t ed25519 -N «TulipHarbour»",
        "smbclient //nas/share -U ana%«TulipHarbour»",
        "echo 'ana:«TulipHarbour»' | sudo chpasswd",
        f"İİİ password: «{KEY}» İ",
    ],
)
def test_a_credential_goes_whole_and_what_is_around_it_stays(marked):
    before, _, rest = marked.partition("«")
    secret, _, after = rest.partition("»")
    assert redact_text(before + secret + after) == f"{before}[REDACTED]{after}"


@pytest.mark.parametrize(
    "command",
    [
        "unzip -p books.zip notes.txt",
        "unzip -P $ZIP_PASSWORD books.zip",
        "gzip -d a.gz; cp -P a b",
        "7z x books.7z && mkdir -pv out",
        "7z a -p books.7z notes.txt",
        "htpasswd -c users ana",
        "gh secret set DEPLOY < key.txt",
        "gh pr create --body 'Fixes the build'",
        "ssh-keygen -N '' -f key",
    ],
)
def test_a_command_that_holds_no_password_stays(command):
    assert redact_text(command) == command


def test_a_password_goes_from_a_command_that_is_a_list():
    kept = ["ls", "-l", "it's here", ""]
    assert redact(kept) == kept
    assert redact(["unzip", "-P", "Tulip Harbour", "a b.zip"]) == [
        "unzip",
        "-P",
        "[REDACTED]",
        "a b.zip",
    ]


def test_nearly_all_generated_secrets_go_and_a_second_pass_changes_nothing():
    samples = list(secrets.samples(random.Random(1)))
    assert len(leaks(samples)) <= 0.05 * len(samples)
    once = [redact_text(sample.text) for sample in samples]
    assert [redact_text(text) for text in once] == once


PIECES = ["password", "API_KEY", "token", "=", ": ", " ", '"', "'", "&", ";", "a=", "x", "\n", "("]


@settings(derandomize=True, database=None, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, KEY, "ghp_", "://u:", "@h", "Bearer "]), max_size=12))
def test_redacting_any_text_twice_is_the_same_as_once(pieces):
    once = redact_text("".join(pieces))
    assert redact_text(once) == once


@pytest.mark.parametrize(
    "value",
    [
        {"Authorization": ["Basic 91827364"]},
        {"password": 91827364},
        {"secret": {"value": "91827364"}},
        {"X-Amz-Security-Token": "91827364"},
        {"API key": "91827364"},
        {"DB_PASS": "91827364"},
        {"new_password": "91827364"},
        {"Set-Cookie": "sid=91827364"},
        [{"name": "Authorization", "value": "Basic 91827364"}],
        [["X-Api-Key", "91827364"]],
        ["mysql", "--password", "91827364", "orders"],
        {"base64": {"password": "91827364"}},
    ],
)
def test_a_credential_is_known_by_its_name_however_it_is_laid_out(value):
    assert "91827364" not in str(redact(value))


@pytest.mark.parametrize(
    "value",
    [
        "token = tokenizer.encode(text)",
        "token = lexer.advance()\nsecret = None",
        "def login(user: str, password: str, api_key: str | None = None):",
        "connect(password=password, token=self.token, api_key=os.environ['API_KEY'])",
        'password = input("Password: ") or getpass("Again: ")',
        "private_key: ed25519.Ed25519PrivateKey",
        'HEADER = b"-----BEGIN OPENSSH PRIVATE KEY-----"\nrest = 1',
        "DB_PASSWORD=${DB_PASSWORD}\nAPI_KEY=$API_KEY\npassword: <your password>",
        "const token = await getToken(req);",
        "Unexpected token: '}'",
        "http://localhost:3000?email=bob@corp.com",
        "see https://example.org:8080/a@b",
        "the bearer of bad news, bearer instruments",
        "Her secret: patience. The token: colourful.",
        "Error: password is required. The password must have 8 characters.",
        "Invalid password: too short",
        "a task-based risk-assessment-for-the-quarter in Asia",
        "HOME=/home/ana PWD=/srv/app; GET /x?key=colour",
        "--- PASS: TestLogin2 (0.02s)\nPASS: 12 FAIL: 0",
        ["reset_password", "send_email"],
        ["password", "email"],
        {"prior_authorization": "approved", "boarding_pass": "AB123456", "has_password": "yes"},
        {"reset_password": 3, "cache_key": KEY, "idempotency_key": KEY, "pwd": "/srv/app"},
        {"max_tokens": 100, "token_usage": {"input_tokens": 3}, "next_token_type": "word"},
        {"token": "ETH", "next_page_token": "CgYIARIC8812", "texts": ["Keep it secret", "Yes"]},
    ],
)
def test_code_and_ordinary_text_stay_as_they_are(value):
    assert redact(value) == value


def test_an_oversized_event_is_refused_before_any_of_its_batch_is_redacted(monkeypatch):
    monkeypatch.setattr(batches, "redact", lambda _: pytest.fail("it was redacted"))
    huge = ActionStep(tool_calls=[ToolCall(name="read", output="x" * limits.EVENT_BYTES)])
    with pytest.raises(LimitExceededError, match="event 2"):
        batches.prepare([Note(content="a"), huge], {}, namespace="n", user_id=None, redacting=True)
