import pytest

from famulus_common.secrets import find_secrets, masked

# Put together here, so that no scanner takes this file for a leak.
API_KEY = "sk-" + "example0" * 4
FORGE_TOKEN = "ghp_" + "Example1" * 4
WEB_TOKEN = ".".join(["eyJ" + "example0" * 2] * 3)
KEY_BLOCK = "\n".join(
    ["-----BEGIN RSA PRIVATE" + " KEY-----", "Example0" * 8, "-----END RSA PRIVATE KEY-----"]
)


@pytest.mark.parametrize(
    ("wording", "secret"),
    [
        ("My router is a Tessel AX2 and the admin password is {}. Why is it slow?", "example-plum-4471"),
        ("my password is {}", "swordfish"),
        ("My password is {} and I like it", "swordfish"),
        ("The password for the guest wifi is {}, tell them", "Plum!tree"),
        ("I changed my password to {} yesterday", "hunter22"),
        ("İİ Wifi password: {}", "plum4471"),
        ("log in with user ada password {}", "plum-4471x"),
        ('The password is "{}".', "open the door"),
        ("My passphrase is {}.", "correct horse battery staple"),
        ("DB_PASSWORD={}", "plumtree"),
        ('{{"password": "{}", "user": "ada"}}', "plum tree"),
        ("apiKey = '{}'", "examplevalue"),
        ("My PIN is {}.", "4471"),
        ("the pin for my bank card is {}", "447100"),
        ("CVV {}", "447"),
        ("Use {} for that", API_KEY),
        ("export T={}", FORGE_TOKEN),
        ("({})", WEB_TOKEN),
        ("Authorization: Bearer {}", "example0example0"),
        ("Here:\n{}\nIs it valid?", KEY_BLOCK),
        ("postgres://ada:{}@db.example/main", "p@ss"),
        ("Pay with {} 12/29", "4111 1111 1111 1111"),
        ("Amex {}.", "378282246310005"),
        ("Send it to {} from me", "BE68 5390 0754 7034"),
        ("IBAN {}.", "DE89370400440532013000"),
        ("It is {}.", "078-05-1120"),
        ("NI: {}", "QQ 12 34 56 C"),
        ("My passport number is {}, I think", "X1234567"),
        ("Aadhaar no. {}", "2345 6789 0123"),
    ],
)
def test_a_secret_is_found_and_masked(wording, secret):
    text = wording.format(secret)
    assert find_secrets(text) == [secret]
    assert masked(text) == wording.format("[secret]")
    assert find_secrets(masked(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password yesterday",
        "the key is under the mat",
        "my password is weak",
        "My password is too short, and the password was changed.",
        "The password is stored in my notebook.",
        "Which password manager is best? The password reset is broken.",
        "I use a password manager called 1Password",
        "What is my password for the router?",
        "The secret is butter.",
        "The token limit is 100000",
        "max_tokens=40960000",
        "def login(password: str) -> None:",
        'password = os.environ["PASSWORD"]',
        "PASSWORD=${DB_PASSWORD}",
        "Connect pin 13 to the LED. The spin is 4471.",
        "Call +49 170 1234567 or 415-555-0123 or 0044 20 7946 0958",
        "On 2026-01-05 at 10:30, or 05.01.2026, in 2021 2022 2023 2024",
        "Order 4111 1111 1111 1112 was placed at 1767225600000",
        "My passport expires in 2031. My passport is 10 years old.",
        "I renewed my passport 2026-01-05",
        "https://example.com:8443/a@b and sk-learn-compatible-estimators",
    ],
)
def test_ordinary_text_stays(text):
    assert find_secrets(text) == []
    assert masked(text) == text


def test_a_value_is_masked_wherever_it_is_repeated():
    assert masked("My PIN is 4471. Yes, 4471! Not 44710.") == "My PIN is [secret]. Yes, [secret]! Not 44710."


def test_values_known_from_elsewhere_are_masked():
    known = ["example-plum-4471", "#tree", "secret", ""]
    assert (
        masked("Try `Example-Plum-4471` or #tree, [secret].", known)
        == "Try `[secret]` or [secret], [secret]."
    )


@pytest.mark.parametrize(
    "unit", ["password ", "password is a", "1", "1111 ", "eyJ", "://a:", "sk-", "AB12 ", KEY_BLOCK[:31] + " "]
)
def test_a_huge_repetitive_text_is_searched_to_its_end(unit):
    text = unit * (300_000 // len(unit)) + ".\nMy PIN is 4471"
    assert masked(text).endswith("My PIN is [secret]")
