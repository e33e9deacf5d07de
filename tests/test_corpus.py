import os
import sys

import numpy as np
import pytest
import soundfile

import jacu


def tone(rate=16_000, seconds=1.0):
    return 0.3 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)


def write(path, samples=None, rate=16_000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(os.fsencode(path), tone(rate) if samples is None else samples, rate, **options)
    return path


def opened(path, **options):
    return {u.name: u for u in jacu.open_corpus(path, jacu.CorpusOptions(**options)).utterances}


def assert_is_tone(utterance):
    np.testing.assert_allclose(utterance.read(16_000)[2000:14_000], tone()[2000:14_000], atol=0.03)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "options"),
    [
        ("a.wav", 8000, 1, {"subtype": "PCM_U8"}),
        ("a.wav", 8000, 1, {"subtype": "ULAW"}),
        ("a.WAV", 48_000, 6, {"subtype": "PCM_24"}),
        ("a.wav", 22_050, 2, {"subtype": "DOUBLE"}),
        ("a.WAV", 16_000, 1, {"format": "NIST"}),
        ("a.Flac", 96_000, 2, {"format": "FLAC"}),
        ("a.mp3", 44_100, 2, {}),
        ("a.ogg", 44_100, 1, {}),
        ("a.opus", 48_000, 1, {"format": "OGG", "subtype": "OPUS"}),
    ],
)
def test_every_encoding_gives_the_same_waveform(name, rate, channels, options, tmp_path):
    write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, **options)
    assert_is_tone(opened(tmp_path)["a"])


def test_m4a_through_the_extra(tmp_path, monkeypatch):
    av = pytest.importorskip("av")
    with av.open(tmp_path / "memo.m4a", "w") as file:
        stream = file.add_stream("aac", 44_100, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32([tone(44_100)]), "fltp", "mono")
        frame.sample_rate, frame.pts = 44_100, 0
        file.mux(stream.encode(frame) + stream.encode(None))
    assert_is_tone(opened(tmp_path)["memo"])
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(jacu.InputError, match=r"memo.m4a needs av: install jacu\[formats\]"):
        opened(tmp_path)


def test_a_folder_as_people_keep_it(tmp_path):
    corpus = tmp_path / "corpus"
    write(corpus / "день 1" / "take.2.wav")
    write(corpus / "click.wav", tone()[:20])
    cut = write(corpus / "cut.wav")
    cut.write_bytes(cut.read_bytes()[:-101])
    (corpus / "linked").symlink_to(write(tmp_path / "elsewhere" / "b.wav").parent)
    (corpus / "loop").symlink_to(corpus)
    for stray in (".DS_Store", "._cut.wav", "cut.txt", "notes.docx"):
        (corpus / stray).write_text("not audio")
    found = opened(corpus)
    assert list(found) == ["click", "cut", "linked/b", "день 1/take.2"]
    assert_is_tone(found["cut"])
    write(corpus / "cut.flac")
    with pytest.raises(jacu.InputError, match=r"cut\.flac and .*cut\.wav share the id"):
        opened(corpus)


def test_all_bad_files_are_named_at_once_or_skipped_on_request(tmp_path):
    write(tmp_path / "good.wav")
    write(tmp_path / "nan.wav", tone() * np.nan, subtype="FLOAT")
    cut = write(tmp_path / "cut.flac", tone(seconds=5))
    cut.write_bytes(cut.read_bytes()[:9000])
    (tmp_path / "empty.wav").touch()
    (tmp_path / "gone.wav").symlink_to("nowhere")
    with pytest.raises(
        jacu.InputError, match=r"(?s)cut\.flac.*empty.wav.*gone.wav.*nan.wav.*--skip"
    ):
        opened(tmp_path)
    corpus = jacu.open_corpus(tmp_path, jacu.CorpusOptions(skip_bad_files=True))
    assert ([u.name for u in corpus.utterances], len(corpus.skipped)) == (["good"], 4)


def test_a_channel_can_be_chosen(tmp_path):
    write(tmp_path / "a.wav", np.stack([0 * tone(), tone()], 1))
    assert_is_tone(opened(tmp_path, channel=2)["a"])
    with pytest.raises(jacu.InputError, match="no channel 3"):
        opened(tmp_path, channel=3)


def test_a_recording_past_the_limit_is_refused(tmp_path):
    np.save(tmp_path / "long.npy", np.zeros((50_000, 1)))
    with pytest.raises(jacu.InputError, match="limit of 12 h"):
        opened(tmp_path, frame_rate=1)


def test_features_and_fairseq_shards(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((1, 7, 4), np.float16))
    for rank in (2, 10):
        np.save(tmp_path / f"train_{rank}_16.npy", np.arange(20.0).reshape(5, 4))
        (tmp_path / f"train_{rank}_16.len").write_text("2\n3\n")
    with pytest.raises(jacu.InputError, match="--frame_rate"):
        opened(tmp_path)
    found = opened(tmp_path, frame_rate=50)
    assert [u.length for u in found.values()] == [7, 2, 3, 2, 3]
    assert list(found)[1:3] == ["train_2_16/0000000", "train_2_16/0000001"]
    assert found["train_10_16/0000001"].read(50)[0, 0] == 8
    np.save(tmp_path / "b.npy", np.ones((4, 7)))
    np.save(tmp_path / "c.npy", np.array([{}]))
    with pytest.raises(jacu.InputError, match=r"(?s)c\.npy cannot be read.*b\.npy has 7 columns"):
        opened(tmp_path, frame_rate=50)


def test_a_manifest_keeps_its_order(tmp_path):
    write(tmp_path / "audio" / "z" / "b.flac"), write(tmp_path / "audio" / "a.wav")
    (tmp_path / "train.tsv").write_text(
        f"{tmp_path / 'audio'}\r\nz/b.flac\t16000\r\na.wav\t16000\r\n"
    )
    assert list(opened(tmp_path / "train.tsv")) == ["z/b", "a"]


def test_kaldi_segments_and_speakers(tmp_path):
    write(tmp_path / "my audio" / "r.wav", np.concatenate([np.zeros(8000), tone()]))
    (tmp_path / "wav.scp").write_text("r my audio/r.wav\n")
    (tmp_path / "segments").write_text("first r 0 0.5\nsecond r 0.5 -1\n")
    (tmp_path / "utt2spk").write_text("first x\nsecond y\n")
    found = opened(tmp_path)
    assert [(u.seconds, u.speaker) for u in found.values()] == [(0.5, "x"), (1.0, "y")]
    assert_is_tone(found["second"])
    (tmp_path / "segments").write_text("first r 0 9\nsecond other 0 1\n")
    with pytest.raises(jacu.InputError, match=r"(?s)first runs past the end.*other, is not in wav"):
        opened(tmp_path)


def test_commands_run_only_on_request(tmp_path):
    (tmp_path / "wav.scp").write_text(
        f"r touch {tmp_path}/ran; cat {write(tmp_path / 'r.wav')} |\n"
    )
    with pytest.raises(jacu.InputError, match="--allow_commands"):
        opened(tmp_path)
    assert not (tmp_path / "ran").exists()
    assert_is_tone(opened(tmp_path, allow_commands=True)["r"])


def test_kaldi_features(tmp_path):
    library, matrix = pytest.importorskip("kaldi_native_io"), np.arange(12, dtype="f").reshape(4, 3)
    with library.FloatMatrixWriter(f"ark,scp:{tmp_path}/a.ark,{tmp_path}/feats.scp") as writer:
        writer.write("u", matrix)
    np.testing.assert_array_equal(opened(tmp_path, frame_rate=100)["u"].read(100), matrix)
    (tmp_path / "feats.scp").write_text(f"u touch {tmp_path}/ran |\n")
    with pytest.raises(jacu.InputError, match="is a command"):
        opened(tmp_path, frame_rate=100)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        "day 1/a one\nb two\n",
        "day%201/a   one\nb\ttwo",
        "a.WAV\tone\t\n\n/data/b.wav\ttwo\n",
        "\ufeffUtterance ; Speaker\r\n;\r\n day 1/a ; one\r\nb.wav;two\r\n",
        'Field trip, 2020\n,,\nID,Speaker ID,File name\n1,one,"day 1\\a.wav"\n2,two,b\n',
        'utterance,notes,speaker\na,"tired,\nhoarse\n",one\nb,,two\n',
        "sep=;\nutterance;speaker\na;one\nb;two\nc;three\n",
    ],
)
def test_speaker_tables_as_spreadsheets_save_them(text, tmp_path):
    write(tmp_path / "day 1" / "a.wav"), write(tmp_path / "b.wav")
    (tmp_path / "speakers.csv").write_bytes(text.encode())
    found = opened(tmp_path, speakers=str(tmp_path / "speakers.csv"))
    assert {name: u.speaker for name, u in found.items()} == {"day 1/a": "one", "b": "two"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"b one\n", "no speaker for 1 of 1"),
        (b"a one\na two\n", "line 2, gives a a second speaker"),
        (b"a,one,female\n", "line 1, needs an utterance and a speaker"),
        ("a one".encode("utf-16"), "not UTF-8"),
    ],
)
def test_ambiguous_speaker_tables_are_refused(content, message, tmp_path):
    write(tmp_path / "a.wav")
    (tmp_path / "utt2spk").write_bytes(content)
    with pytest.raises(jacu.InputError, match=message):
        opened(tmp_path)


def test_tag_tables(tmp_path):
    (tmp_path / "tags.csv").write_text("Tag;File\ndrink=flat white;a\nsize=big;a\n;b\n")
    assert jacu.read_tags(tmp_path / "tags.csv") == {"a": ["drink=flat white", "size=big"], "b": []}


def test_other_projects_audio_and_data_directories(formats):
    for path in formats.glob("*/*"):
        if path.suffix in (".wav", ".flac", ".mp3", ".opus", ".sph"):
            (utterance,) = opened(path).values()
            expected = soundfile.read(path, always_2d=True)[0].mean(1)
            np.testing.assert_allclose(utterance.read(utterance.rate), expected, atol=1e-6)
    found = opened(formats / "lhotse" / "mini_librispeech2", frame_rate=100)
    assert [u.length for u in found.values()] == [1987, 693, 969]
    with pytest.raises(jacu.InputError, match="no header"):
        opened(formats / "soundfile" / "mono.raw")
