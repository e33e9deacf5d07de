import numpy as np
import pytest

import jacu
from jacu.core.config import Encoder
from jacu.io.pretrained import Network

REASON = "the pretrained extra is not installed"
torch = pytest.importorskip("torch", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)

NAME = "facebook/wav2vec2-base-960h"


def test_features_are_the_layer_that_transformers_gives(waveforms):
    samples = waveforms["ru_0002"][:32_000]
    found = Network(Encoder(NAME, 6, 16_000))(samples, 100)
    inputs = transformers.AutoFeatureExtractor.from_pretrained(NAME)(
        np.pad(samples, 40), sampling_rate=16_000, return_tensors="pt"
    )
    with torch.inference_mode():
        outputs = transformers.AutoModel.from_pretrained(NAME)(**inputs, output_hidden_states=True)
    np.testing.assert_allclose(found, outputs.hidden_states[6][0], atol=0.02)


def test_a_model_remembers_its_encoder(half_minute, command, tmp_path):
    command(
        "discover", half_minute, "--out", tmp_path, "--units=20", "--encoder", NAME, "--layer=2"
    )
    command("transcribe", tmp_path, half_minute, "--out", tmp_path / "again.ctm")
    assert (tmp_path / "again.ctm").read_text() == (tmp_path / "units.ctm").read_text()
    assert jacu.load_model(tmp_path).frontend.analysis.frame_rate == 50
