import pytest
import torch

from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.config import Config
from sitgraph_core.errors import ModelError
from sitgraph_core.examples import Examples
from sitgraph_core.graph import Labels
from sitgraph_core.tasks import NodeTask
from sitgraph_core.text import opening
from tests.toy import CLASSES


@pytest.fixture
def new_sit(graph, quick, models):
    return lambda **config: build(Setup(NodeTask(graph, quick, CLASSES), Config(**config), models))


@pytest.fixture
def reader(new_sit):
    return new_sit().reader


@pytest.fixture
def examples(labels):
    return Examples(labels, torch.ones(len(labels)))


def test_alignment_teaches_the_language_model_to_follow_the_encoder(new_sit, quick):
    def divergence():
        expected = quick.probabilities
        return (expected * (expected / sit.predict().probabilities).log()).sum(1).mean()

    sit = new_sit()
    before = divergence()
    sit.pretrain()
    assert divergence() < before / 3


def test_the_answers_loss_trains_encoder_and_projector_but_not_the_language_model(
    new_sit, reader, examples
):
    sit = new_sit()
    frozen = {name: value.clone() for name, value in reader.model.network.state_dict().items()}
    weights, before = sit.state_dict(), sit.predict().confidence_in(examples.labels)
    sit.fit(examples)
    assert sit.predict().confidence_in(examples.labels).mean() > before.mean()
    tuned = sit.state_dict()
    for name, _ in sit.trained.named_parameters():
        assert not torch.equal(tuned[name], weights[name]), name
    torch.testing.assert_close(reader.model.network.state_dict(), frozen, atol=0, rtol=0)


def test_closed_set_scoring_matches_constrained_generation(new_sit, reader, graph, examples):
    """Two of the classes share their first token. c is 1 minus the answer's mean token NLL."""
    sit, model, answers = new_sit(), reader.model, list(reader.instruction.answers)
    sit.pretrain()
    sit.fit(examples)
    responses = sit.predict()
    for node in range(12):
        [text] = model.tokenize([f" {opening(graph.texts[node], 64)}"], reader.text_tokens)
        prefix = model.embed(model.tensor([reader.instruction.tokens + text]))
        generated = model.network.generate(
            inputs_embeds=torch.cat([prefix, sit._graph_tokens(torch.tensor([node]))], dim=1),
            max_new_tokens=1,
            do_sample=False,
            prefix_allowed_tokens_fn=lambda *_: answers,
            return_dict_in_generate=True,
            output_logits=True,
        )
        token = generated.sequences[0]
        nll = torch.nn.functional.cross_entropy(generated.logits[0], token)
        assert answers[responses.classes[node]] == token.item()
        assert responses.confidence[node].item() == pytest.approx(1 - nll.item(), abs=0.02)
    assert set(responses.classes[:12].tolist()) == {0, 1, 2}


def test_weights_for_other_classes_or_views_are_not_resumed(new_sit):
    weights = new_sit().state_dict()
    assert not new_sit().resume(weights | {"encoder.view_scale": torch.ones(64)})
    assert not new_sit().resume(weights | {"encoder.head_bias": torch.zeros(3)})


def test_the_encoder_answers_outside_the_pool(new_sit, truth, examples):
    sit = new_sit(pool_size=30)
    sit.pretrain()
    sit.fit(examples)
    responses = sit.predict()
    outside = responses.confidence.isnan()
    assert (outside.sum(), outside[examples.labels.subjects].sum()) == (60, 0)
    assert (responses.classes == truth)[outside].float().mean() > 0.8


def test_exhaustive_tuning_sees_every_example_and_only_through_the_language_model(
    new_sit, quick, truth
):
    sit, subjects = new_sit(policy="paper"), torch.arange(3000) % 90
    many = Examples(Labels(subjects, truth[subjects]), torch.ones(3000))
    assert set(sit.draw(many, 3008, sit.pool).tolist()) == set(range(3000))
    sit.fit(many)
    assert torch.equal(sit.state_dict()["encoder.head_weight"], quick.weight)


def test_numbers_that_are_not_finite_fail_instead_of_being_served(new_sit):
    sit = new_sit()
    sit.resume(sit.state_dict() | {"projector.offset": torch.full((64,), torch.nan)})
    with pytest.raises(ModelError, match="SITGRAPH_PRECISION"):
        sit.predict()
