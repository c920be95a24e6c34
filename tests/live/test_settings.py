import pytest

from surprise_live import SurpriseError
from surprise_live.live.settings import Layers, resolve

SHOW = """\
# Friday
osc = [9000, "127.0.0.1:7000"]
osc-in = 9001
input = "Nørd"
record = "takes"

[[voice]]
name = "bass"
keys = "A0-Bb3"
channels = 2
"""


@pytest.mark.parametrize(
    "saved", [SHOW.encode(), SHOW.replace("\n", "\r\n").encode("utf-8-sig"), SHOW.strip().encode()]
)
def test_a_file_as_people_type_and_save_it(tmp_path, saved):
    (tmp_path / "show.toml").write_bytes(saved)
    settings = resolve({"osc_in": 1234}, tmp_path / "show.toml")
    assert (settings.osc, settings.input) == ([9000, "127.0.0.1:7000"], ["Nørd"])
    assert settings.osc_in == 1234
    assert settings.record == str(tmp_path / "takes")
    assert (settings.voice[0].keys, settings.voice[0].channels) == ((21, 58), [2])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("silense = 3", "unknown key 'silense'; did you mean 'silence'"),
        ("[[voice]]\nname = 'a'\nchanel = 1", "'chanel'; did you mean 'channels'"),
        ("[[voice]]\nname = 'a'\nosc = 9000", "'osc' belongs at the top"),
        ("port = 70000", "port: expected int <= 65535"),
        ("silence = nan", "silence"),
        ("keys = '84-60'", "lowest pitch first"),
        ("keys = 'high'", "60-84 or C4-C6"),
        ("[[voice]]\nname = 'a/b'", r"voice\[0\].name"),
        ("[[voice]]\nname = 'a'\n[[voice]]\nname = 'a'", "name of its own"),
        ("osc-in = 1\nosc_in = 2", "twice"),
        ("osc = [", "cannot read"),
        ("osc = 1\nsilence =\u00a03", "line 2 has a special space"),
        ("version = 2\nnovel = 1", "upgrade"),
        ('duet = "false"', "write true or false without quotes"),
        ("osc = 1\ninput = \u201cnord\u201d", "line 2 has curly quotes"),
        (r'record = "D:\takes\friday.jsonl"', "record: .*backslash; .*single quotes"),
        (r'jsonl = "C:\Users\log"', "single quotes"),
        ('[plugin.familiarity]\nload = "D:\\new"', "plugin.familiarity.load: .*single quotes"),
        ("token = ''", "token: '' will not do; give a word"),
        ("[[mapping]]\nsignal = 'a'\naddress = 'a b'", "address: .*starts with /"),
        ("[preset.'a b']", "a name is a letter"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, complaint):
    (tmp_path / "show.toml").write_text(text, "utf-8")
    with pytest.raises(SurpriseError, match=rf"show\.toml.*{complaint}|{complaint}.*show\.toml"):
        resolve({}, tmp_path / "show.toml")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "start that plugin, or remove"),
        ({"listen": "familiarity"}, "did you mean 'familiarity'"),
    ],
)
def test_a_table_that_nothing_uses_is_refused(options, complaint):
    with pytest.raises(SurpriseError, match=rf"nothing uses \[plugin.familarity\]; {complaint}"):
        Layers.read(options | {"plugin": {"familarity": {}}}).check_tables(())


def test_a_table_may_be_for_one_preset_or_for_something_switched_off(tmp_path):
    text = "duet = false\n[plugin.duet]\n[plugin.key]\n[preset.a]\nlisten = 'key'"
    layers = Layers(config=tmp_path / "show.toml").with_text(text)
    layers.check_tables(())
    assert layers.resolve().plugin.keys() == {"duet", "key"}


def test_by_default_nothing_leaves_the_machine():
    settings = resolve({})
    assert (settings.host, settings.osc, settings.allow_origin) == ("127.0.0.1", [], [])


def test_asking_for_channel_ten_hears_it():
    assert resolve({"channels": 10}).keep_drums
    assert resolve({"voice": {"name": "pads", "channels": 10}}).keep_drums
    assert not resolve({"channels": 9}).keep_drums
