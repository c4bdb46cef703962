"""What LibreTranslate's clients rely on."""

import pytest
from libretranslatepy import LibreTranslateAPI

from syntax_nmt.errors import InputError
from syntax_nmt.server.models import Models
from tests.server.conftest import Capitals

YORUBA = "Ọ̀rẹ́ mi ti lọ sí ọjà láti ra oúnjẹ fún àwọn ọmọ rẹ̀."
ENGLISH = "My friend has gone to the market to buy food for her children."
JSON = {"Content-Type": "application/json"}


def test_the_python_client(serve):
    address = serve(Capitals(), Capitals("yo", "en"), api_key="sésame").url
    library = LibreTranslateAPI(address, "sésame")
    assert library.translate(YORUBA, "yo", "en") == YORUBA.upper()
    assert [each["name"] for each in library.languages()] == ["English", "Yoruba"]
    assert library.detect(YORUBA)[0]["language"] == "yo"


def test_languages_that_are_only_targets_are_listed(client):
    found = {each["code"]: each["targets"] for each in client.json("/languages")}
    assert found == {"en": ["pt_BR", "yo"], "yo": ["en"], "zh": ["en"], "pt_BR": []}


def test_a_list_with_an_unneeded_key_as_weblate_sends_it(client):
    for key in ("", None, "unused"):
        assert client.post(["a", "", "b", "a"], api_key=key) == {
            "translatedText": [*"A", "", *"BA"]
        }


def test_html_of_an_unknown_language_as_mastodon_sends_it(client):
    answer = client.post([f"<p>{YORUBA}</p>", "bẹ́ẹ̀ni"], source="auto", target="en", format="html")
    assert answer["translatedText"] == [f"<p>{YORUBA.upper()}</p>", "bẹ́ẹ̀ni".upper()]
    assert [each["language"] for each in answer["detectedLanguage"]] == ["yo", "yo"]
    assert 50 < answer["detectedLanguage"][0]["confidence"] <= 100


def test_text_in_the_target_language_stays(client):
    assert client.post(YORUBA, source="auto")["translatedText"] == YORUBA
    assert client.post(ENGLISH, source="auto")["translatedText"] == ENGLISH.upper()
    assert client.post("same", target="en") == {"translatedText": "same"}


def test_a_language_that_cannot_be_detected():
    assert Models([Capitals("bbj", "en")]).detect_source(ENGLISH, "en").language == "bbj"
    with pytest.raises(InputError, match="Name the source"):
        Models([Capitals("bbj", "en"), Capitals("yo", "en")]).detect_source(YORUBA, "en")


def test_spellings_of_codes(client):
    assert client.post("a", source="EN", target="pt-br") == {"translatedText": "A"}
    assert client.post("a", source="zh-Hans", target="en") == {"translatedText": "A"}


def test_alternatives(client):
    assert client.post("a\nb", alternatives=2) == {
        "translatedText": "A\nB",
        "alternatives": ["A!\nB!", "A!!\nB!!"],
    }
    assert client.post(["a", "7"], alternatives="1")["alternatives"] == [["A!"], []]
    assert client.post("a", alternatives=1, format="html")["alternatives"] == []


def test_layout_and_lines_without_words_stay(client):
    text = "\n  one \r\n\r\n\ttwo\u2028😀 12:30\n"
    assert client.post(text)["translatedText"] == text.upper()


PARTS = "".join(
    f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
    for name, value in {"q": "é a", "source": "en", "target": "yo"}.items()
)


@pytest.mark.parametrize(
    ("query", "body", "kind"),
    [
        ("", "q=%C3%A9+a&source=en&target=yo", "application/x-www-form-urlencoded"),
        ("", "q=é a&source=en&target=yo", "application/x-www-form-urlencoded"),
        ("?q=%C3%A9+a&source=en&target=yo", "", "text/plain"),
        ("", f"{PARTS}--x--\r\n", "multipart/form-data; boundary=x"),
        (
            "",
            '\ufeff{"q": "é a", "source": "en", "target": "yo"}',
            "application/json; charset=utf-8",
        ),
    ],
    ids=["form", "unescaped form", "query", "multipart", "JSON with a BOM"],
)
def test_every_way_to_send_the_fields(client, query, body, kind):
    answer = client.json(f"/translate{query}", body.encode(), {"Content-Type": kind})
    assert answer == {"translatedText": "É A"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"q": ""}, "missing q"),
        ({"q": []}, "missing q"),
        ({"q": 5}, "not text"),
        ({"q": ["a", None]}, "not text"),
        ({"q": "a \ud83d"}, "surrogate"),
        ({"source": None}, "missing source"),
        ({"target": ["yo"]}, "not text"),
        ({"target": "de"}, "'de' is not supported"),
        ({"source": "zh"}, "not available"),
        ({"source": "auto", "target": "zh"}, "not available"),
        ({"format": "pdf"}, "not supported"),
        ({"alternatives": "many"}, "not a number"),
        ({"alternatives": float("inf")}, "not a number"),
        ({"alternatives": 11}, "<= 10"),
        ({"q": "refuse"}, "refused"),
        ({"q": ["a" * 1000] * 101}, "limit of 100,000"),
        ({"q": "a" * 10_001}, "limit of 10,000"),
        ({"q": "a\n" * 5001}, "limit of 5,000"),
        ({"q": [""] * 5001}, "limit of 5,000"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_mistake_is_named(client, fields, message):
    assert message in client.post(**{"q": "a"} | fields, status=400)["error"]


@pytest.mark.parametrize("body", [b"{", b"[1]", b"[" * 100_000, b'{"q": "\xe9"}', b""], ids=len)
def test_a_broken_body(client, body):
    assert client.json("/translate", body, JSON, 400)["error"].startswith("Invalid request")


def test_other_errors_have_the_same_shape(client):
    assert client.json("/nowhere", status=404).keys() == {"error"}
    assert client.json("/translate", status=405).keys() == {"error"}
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    assert client.json("/translate", b"nonsense", broken, 400).keys() == {"error"}


def test_two_models_for_one_direction():
    with pytest.raises(InputError, match="two models translate en to yo"):
        Models([Capitals(), Capitals()])
