import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

from sitgraph_core.batching import length_sorted_batches
from sitgraph_core.config import ModelSettings
from sitgraph_core.errors import ModelError
from sitgraph_core.hardware import Hardware
from sitgraph_core.text_encoder import TextEncoder
from tests.toy import save_model, toy_graph


def test_batches_match_the_library_one_text_at_a_time(models, model_settings):
    texts = [*toy_graph(400)[0], "garden " * 5000]
    plain = SentenceTransformer(model_settings.text_encoder, device="cpu")
    plain.max_seq_length = int(models.text_encoder.identity.rpartition("/")[2])
    expected = plain.encode(texts, batch_size=1, normalize_embeddings=True, convert_to_tensor=True)
    torch.testing.assert_close(models.text_encoder.encode(texts), expected, atol=1e-4, rtol=0)


def test_a_repeated_text_is_encoded_once(models):
    rows, network = [], models.text_encoder._model[0]
    with network.register_forward_pre_hook(lambda _, args: rows.append(len(args[0]["input_ids"]))):
        vectors = models.text_encoder.encode(["flag", "garden", "flag", "flag"])
    assert sum(rows) == 2
    assert torch.equal(vectors[0], vectors[3])


def test_identity_follows_the_weights_in_a_folder(tmp_path):
    def identity(seed):
        return TextEncoder(ModelSettings(text_encoder=save_model(tmp_path, "bert", seed))).identity

    assert identity(1) == identity(1) != identity(2)


@given(st.lists(st.integers(0, 50)), st.integers(1, 200))
def test_batches_cover_each_row_once_within_the_budget(lengths, budget):
    batches = length_sorted_batches(lengths, budget)
    order = [row for batch in batches for row in batch]
    assert sorted(order) == list(range(len(lengths)))
    assert [lengths[row] for row in order] == sorted(lengths, reverse=True)
    assert all(len(rows) == 1 or len(rows) * lengths[rows[0]] <= budget for rows in batches)


@pytest.mark.parametrize(
    ("capabilities", "dtype"),
    [
        ({"avx2": True, "avx512_bf16": False}, torch.float32),
        ({"avx512_bf16": True}, torch.bfloat16),
        ({"amx_bf16": True}, torch.bfloat16),
    ],
)
def test_bfloat16_is_chosen_only_where_the_processor_has_it(monkeypatch, capabilities, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert Hardware.detect(ModelSettings(device="cpu")).dtype == dtype


def test_a_missing_gpu_names_its_own_setting():
    with pytest.raises(ModelError, match="SITGRAPH_DEVICE"):
        Hardware.detect(ModelSettings(device="cuda:99"))
