import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from sitgraph_core.hardware import _has_fast_integers
from sitgraph_core.integers import IntegerLinear, use_integers_if_faithful
from sitgraph_core.text_encoder import TextEncoder
from tests.toy import toy_graph

pytestmark = pytest.mark.skipif(
    not _has_fast_integers(torch.device("cpu")), reason="needs a processor with AVX2"
)


@given(st.integers(0, 1000), st.integers(16, 200), st.integers(16, 70), st.booleans())
def test_each_token_is_close_to_float32_whatever_its_batch(seed, inputs, outputs, bias):
    torch.manual_seed(seed)
    layer = nn.Linear(inputs, outputs, bias).requires_grad_(False)
    x = torch.randn(2, 3, inputs) * torch.tensor([[1e-3], [1], [1e3]])
    found, exact = IntegerLinear(layer)(x), layer(x)
    assert ((found - exact).norm(dim=-1) < 0.03 * exact.norm(dim=-1)).all()
    torch.testing.assert_close(IntegerLinear(layer)(x[1, 0:1]), found[1, 0:1])


@pytest.mark.parametrize("value", [1.0, -1.0, 0.0])
def test_the_largest_numbers_do_not_overflow_and_zeros_stay_zero(value):
    layer = nn.Linear(64, 16, bias=False).requires_grad_(False)
    layer.weight.fill_(1)[0] = 0
    x = torch.full((4, 64), value)
    torch.testing.assert_close(IntegerLinear(layer)(x), layer(x))


@pytest.mark.parametrize(("outlier", "kind"), [(1, IntegerLinear), (1000, nn.Linear)])
def test_a_model_with_huge_activations_stays_as_it_is(outlier, kind):
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(64, 64)).requires_grad_(False), torch.randn(4, 64)
    x[:, 0] = outlier
    use_integers_if_faithful(model, lambda: model(x))
    assert type(model[0]) is kind


def test_a_model_that_looks_into_its_layers_stays_as_it_is():
    model, x = nn.Sequential(nn.Linear(64, 64)), torch.randn(4, 64)
    use_integers_if_faithful(model, lambda: model(x[:, : model[0].in_features]))
    assert type(model[0]) is nn.Linear


def test_the_encoder_keeps_its_identity_and_nearly_its_vectors(models, model_settings, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    automatic = model_settings.model_copy(update={"precision": "auto", "device": "cpu"})
    encoder, texts = TextEncoder(automatic), toy_graph()[0]
    assert encoder.identity.rpartition("/")[0] == models.text_encoder.identity.rpartition("/")[0]
    errors = (encoder.encode(texts) - models.text_encoder.encode(texts)).norm(dim=1)
    assert 1e-5 < errors.max() < 0.02
