import json

import numpy as np
import pytest
import soundfile
import textgrid
from hypothesis import given
from hypothesis import strategies as st

import jacu
from jacu.api.discovery import DEMO_PHONES
from jacu.io.names import escape, relative_file, unescape

SHORT_GRID = """File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n0.05\n<exists>\n2
"IntervalTier"\n"words"\n0\n0.05\n1\n0\n0.05\n"she"
"IntervalTier"\n"Ann - phones"\n0\n0.05\n2\n0\n0.02\n""\n0.02\n0.05\n"ʃ\""""


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("u.TextGrid", SHORT_GRID, "utf-8"),
        ("u.textgrid", SHORT_GRID.replace("\n", "\r\n"), "utf-16"),
        ("all.ctm", ";; made by hand\nu A 0.02 0.03 ʃ 0.9\r\nu\tA\t0\t0.02\tsil\n\n", "utf-8-sig"),
        ("u.lab", "0 200000 sil -12.5\n200000 500000 ʃ -3\n", "utf-8"),
        ("u.lab", "signal u\n#\n0.02 125 sil\n0.05 125 ʃ\n", "utf-8"),
        ("u.lab", "0\t0.02\tsil\n0.02\t0.05\tʃ\n", "utf-8"),
        ("u.PHN", "0 320 sil\n320 800 ʃ\n", "utf-8"),
        ("all.seg", "DATATYPE SEG\nFSHIFT 0.01\n#\nu sil#0 1 2\n-ʃ#1 3 3\n", "utf-8"),
    ],
)
def test_every_format_gives_the_same_segments(name, text, encoding, tmp_path):
    (tmp_path / name).write_bytes(text.encode(encoding))
    (tmp_path / "u.txt").write_text("0 800 She.")
    for path in (tmp_path, tmp_path / name):
        ((utterance, (starts, ends, labels)),) = jacu.read_labels(path).items()
        assert (utterance, labels.tolist()) == ("u", ["sil", "ʃ"])
        np.testing.assert_allclose([starts, ends], [[0, 0.02], [0.02, 0.05]])


@pytest.mark.parametrize("text", ["u a a b b b b\n", "a\na\nb\nb\nb\nb\n"])
def test_one_label_a_frame(text, tmp_path):
    (tmp_path / "u.txt").write_text(text)
    found = jacu.read_labels(tmp_path, jacu.LabelOptions(label_rate=50))["u"]
    assert (found.ends.tolist(), found.labels.tolist()) == ([0.04, 0.12], ["a", "b"])


def test_a_tier_is_chosen_by_name_or_number_but_never_guessed(tmp_path):
    (tmp_path / "u.TextGrid").write_text(SHORT_GRID.replace("phones", "notes"), "utf-8")
    with pytest.raises(jacu.InputError, match=r"--tier.*1 'words', 2 'Ann - notes'"):
        jacu.read_labels(tmp_path)
    for tier in ("1", "Words"):
        assert jacu.read_labels(tmp_path, jacu.LabelOptions(tier))["u"].labels.tolist() == ["she"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ctm", "u 1 0,5 0,2 a\n", "line 1"),
        ("a.ctm", "u 1 0 nan a\n", "Times must go forward"),
        ("a.ctm", "u 1 0 1 a\nu 1 1 2 b\nu 1 2 3 c\n", "overlap"),
        ("a.ctm", "", "no labels"),
        ("a.lab", "she had your dark suit\n", "line 1"),
        ("a.lab", "0 320 sil\n", "too small"),
        ("a.txt", "0.1 0.2 a\n0.2 0.3 b\n", "not one label a frame"),
        ("a.TextGrid", "hello", "not a whole TextGrid"),
        ("a.eaf", "<xml/>", "extension"),
    ],
)
def test_unclear_labels_are_refused(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(jacu.InputError, match=f"{name}.*{message}"):
        jacu.read_labels(tmp_path / name)


def test_a_mismatch_of_names_or_rates_is_never_scored(phones):
    with pytest.raises(jacu.InputError, match="Only 0 of 33"):
        jacu.evaluate({f"x{name}": own for name, own in phones.items()}, phones)
    for factor in (0.5, 0.8, 2):
        stretched = {
            n: jacu.Segments(s.starts * factor, s.ends * factor, s.labels)
            for n, s in phones.items()
        }
        with pytest.raises(jacu.InputError, match=f"{factor:.2f} times as long"):
            jacu.evaluate(stretched, phones)
    scores = jacu.evaluate({f"day 1/{name}": phones[name] for name in list(phones)[:5]}, phones)
    assert (scores["utterances_matched"], scores["nmi"]) == (5, pytest.approx(100))


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("textgrid", "grids"),
        ("seg", "a.seg"),
        ("km", "a.km"),
        ("jsonl", "a.jsonl"),
        ("frames", "a.txt"),
    ],
)
def test_every_output_holds_the_same_units(
    format, name, small_run, half_minute, command, refusal, tmp_path
):
    words = "transcribe", small_run.path, half_minute, "--format", format, "--out", tmp_path / name
    command(*words)
    assert jacu.evaluate(tmp_path / name, DEMO_PHONES) == pytest.approx(small_run.record["scores"])
    assert "--overwrite" in refusal(*words)
    command(*words, "--overwrite")


def test_other_libraries_read_the_outputs(small_run, half_minute, tmp_path):
    first = next(jacu.transcribe(small_run.model, half_minute))
    for format in ("textgrid", "km", "jsonl", "frames", "posteriors"):
        jacu.write_units(
            small_run.model, half_minute, tmp_path / f"a.{format}", jacu.OutputOptions(format)
        )
    tier = textgrid.TextGrid.fromFile(tmp_path / "a.textgrid" / "ru_0001.TextGrid").getFirst(
        "units"
    )
    assert [(i.maxTime, int(i.mark)) for i in tier] == list(zip(*first.segments[1:], strict=True))
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "a.km", max_rows=1), first.units)
    root, row, *_ = (tmp_path / "a.tsv").read_text().splitlines()
    assert soundfile.info(f"{root}/{row.split()[0]}").frames == int(row.split()[1])
    record = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])
    assert np.repeat(record["merged_units"], record["durations"]).tolist() == record["units"]
    assert np.load(tmp_path / "a.posteriors" / "ru_0001.npy").shape == (len(first.units), 20)
    library = pytest.importorskip("kaldi_native_io")
    with library.RandomAccessInt32VectorReader(f"ark,t:{tmp_path}/a.frames") as alignments:
        assert alignments["ru_0001"] == first.units.tolist()


def test_a_km_file_follows_the_manifest_beside_it(small_run, half_minute, tmp_path):
    manifest = f"{half_minute}\nru_0002.ogg\t1\nru_0001.ogg\t2\n"
    (tmp_path / "train.tsv").write_text(manifest)
    jacu.write_units(
        small_run.path, tmp_path / "train.tsv", tmp_path / "train.km", jacu.OutputOptions("km")
    )
    assert (tmp_path / "train.tsv").read_text() == manifest
    assert jacu.evaluate(tmp_path / "train.km", small_run.path)["nmi"] == pytest.approx(100)


def test_another_corpus_manifest_is_not_replaced(small_run, half_minute, refusal, tmp_path):
    (tmp_path / "train.tsv").write_text("/data\nother.wav\t1\n")
    flags = "--format=km", "--overwrite", "--out", tmp_path / "train.km"
    assert "lists other utterances" in refusal("transcribe", small_run.path, half_minute, *flags)


def test_no_name_leads_out_of_the_output_folder(small_run, waveforms, tmp_path):
    names = ["../up", f"{tmp_path}/absolute", "a/../../b", "..", 'say "x"']
    corpus = jacu.corpus_of_arrays(dict.fromkeys(names, waveforms["ru_0002"]), sample_rate=16_000)
    jacu.write_units(small_run.model, corpus, tmp_path / "out", jacu.OutputOptions("textgrid"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(jacu.read_labels(tmp_path / "out")) == len(names)


@given(st.text("a/.\\ %2E:\t#;-я", min_size=1))
def test_escapes_are_reversible_and_stay_inside(name):
    assert unescape(escape(name)) == name
    assert escape(name).split() == [escape(name)]
    assert all(part.strip(".") for part in relative_file(name, ".x").split("/"))


def test_other_projects_labels(formats):
    mary = [jacu.read_labels(path).popitem()[1] for path in formats.glob("praatio/mary*.TextGrid")]
    assert {" ".join(own.labels).removeprefix("sil ")[:7] for own in mary} == {"m ə r i"}
    long, short = jacu.read_labels(formats / "textgrid").values()
    np.testing.assert_allclose(long.ends, short.ends)
    assert long.labels.tolist() == short.labels.tolist()
    assert len(jacu.read_labels(formats / "festvox_ru")["ru_0001"].labels) > 100
    for path in formats.glob("lhotse/*.ctm"):
        assert jacu.read_labels(path)["recording-1"].labels[0] == "transcript"


def test_fastabx_scores_the_posteriors(small_run, half_minute, phones, tmp_path):
    fastabx = pytest.importorskip("fastabx", reason="fastabx, which needs torch, is not installed")
    import torch

    jacu.write_units(small_run.model, half_minute, tmp_path / "p", jacu.OutputOptions("posteriors"))
    rows = [
        f"{name} {start:.2f} {end:.2f} {phone} x x one\n"
        for name in list(phones)[:3]
        for start, end, phone in zip(*phones[name], strict=True)
        if phone in ("s", "n", "a")
    ]
    header = "#file onset offset #phone prev-phone next-phone speaker\n"
    (tmp_path / "phones.item").write_text(header + "".join(rows))
    error = fastabx.zerospeech_abx(
        tmp_path / "phones.item",
        tmp_path / "p",
        max_size_group=10,
        frequency=100,
        feature_maker=lambda path: torch.from_numpy(np.load(path)),
        extension=".npy",
    )
    assert error < 0.25
