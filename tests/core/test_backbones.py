"""The idea that makes each backbone the method that it is named after."""

import re
from dataclasses import replace

import pytest
import torch

from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.backbones.instructgraph import InstructGraph
from sitgraph_core.backbones.musegraph import MuseGraph
from sitgraph_core.backbones.subgraphs import Joined
from sitgraph_core.config import Config
from sitgraph_core.examples import Examples
from sitgraph_core.tasks import NodeTask
from tests.toy import CLASSES

# Nodes below 9 are labelled. 20 has the neighbours 1, 21 and 22; 30 has only 31; 40 has none.
EDGES = [
    (20, 1),
    (20, 21),
    (20, 22),
    (21, 22),
    (22, 23),
    (22, 24),
    (22, 25),
    (30, 31),
    (31, 32),
    (32, 33),
]


@pytest.fixture
def new(graph, quick, models, monkeypatch):
    # The toy tokenizer spells punctuation and rare words letter by letter.
    for text_only in InstructGraph, MuseGraph:
        monkeypatch.setattr(text_only, "context_tokens", 200)

    def backbone(name, edges=EDGES):
        texts = [f"post{node} here" for node in range(graph.num_nodes)]
        small = replace(graph, texts=texts, edge_index=torch.tensor(edges).T)
        return build(Setup(NodeTask(small, quick, CLASSES), Config(backbone=name), models))

    return backbone


def nodes_of(backbone, vectors):
    own = backbone.task.node_vectors
    return torch.cdist(vectors[:, : own.shape[1]], own).argmin(dim=1).tolist()


def test_llaga_has_one_shape_with_positions_and_no_text(new):
    llaga = new("llaga")
    full, lonely = llaga.prompt(20), llaga.prompt(40)
    [slots], [padded] = full.tail, lonely.tail
    assert (full.context, slots.shape) == ("", padded.shape)
    assert (nodes_of(llaga, slots)[-1], set(nodes_of(llaga, slots)[3:6])) == (20, {1, 21, 22})
    assert len(slots[:, -7:].unique(dim=0)) == 7
    assert llaga.trained["projector"](padded).any(dim=1).tolist() == [False] * 6 + [True]


def test_instructgraph_writes_code_with_the_experts_labels_and_asks_about_it(new):
    backbone = new("instructgraph")
    context = backbone.prompt(20).context
    entries = dict(re.findall(r'(\d):" ([^"]*)"', context))
    edges = re.findall(r"(\d)-(\d)", context)
    assert (entries["0"], context.count("class="), len(edges)) == ("post20 here", 1, 5)
    assert "class=hate speech" in entries.values()
    questions = [lesson for _ in range(200) for lesson in backbone.lessons(20, 0)[1:]]
    assert {"degree" in lesson.prompt.tail[0] for lesson in questions} == {True, False}
    for lesson in questions:
        asked = tuple(re.findall(r"\d", lesson.prompt.tail[0]))
        degree = str(sum(asked[0] in edge for edge in edges))
        assert lesson.answer == [degree if len(asked) == 1 else " yes" if asked in edges else " no"]


def test_dpo_alone_widens_the_margin_of_the_right_answers(new, labels):
    backbone = new("instructgraph")

    def margin():
        logs = backbone.answer(labels.subjects).probabilities.log()
        return (logs[torch.arange(len(labels)), labels.classes] - logs.mean(dim=1)).mean()

    before = margin()
    backbone._prefer_right_answers(Examples(labels, torch.ones(len(labels))))
    assert margin() > before


def test_musegraph_ranks_by_energy_and_walks_where_neighbours_are_few(new):
    clique = [(a, b) for a in range(50, 70) for b in range(50, a)]
    backbone = new("musegraph", EDGES + clique)
    assert re.findall(r"post(\d+)", backbone.prompt(20).context)[:4] == ["20", "22", "21", "1"]
    sparse = backbone.prompt(30).context
    assert re.findall(r"post(\d+)", sparse)[:3] == ["30", "31", "32"]
    assert "Near(1) Walk(1,2" in sparse


def test_musegraph_reasons_only_about_experts_labels_and_only_in_the_answer(new):
    backbone = new("musegraph")
    labelled, pseudo_labelled = (
        [backbone.lessons(node, 1)[0] for _ in range(100)] for node in (1, 20)
    )
    assert {len(lesson.answer) for lesson in labelled} == {1, 2}
    assert {len(lesson.answer) for lesson in pseudo_labelled} == {1}
    assert {lesson.prompt.context for lesson in labelled} == {backbone.prompt(1).context}


def test_instructglm_varies_its_prompts_and_never_lists_a_link_questions_candidate(new):
    backbone = new(
        "instructglm", [(node, (node + step) % 90) for node in range(90) for step in (1, 2)]
    )
    drawn = [backbone.lessons(20, 0) for _ in range(200)]
    prompts = [lessons[0].prompt for lessons in drawn]
    assert len({(prompt.context, *map(str, prompt.tail)) for prompt in prompts}) == 5
    questions = [lesson for lessons in drawn for lesson in lessons[1:]]
    assert {lesson.answer[0] for lesson in questions} == {" yes", " no"}
    for lesson in questions:
        listed, [node], [candidate] = (
            nodes_of(backbone, piece) for piece in lesson.prompt.tail[::2]
        )
        assert candidate not in listed
        assert (lesson.answer == [" yes"]) == ((node - candidate) % 90 in (1, 2, 88, 89))


def test_graphgpt_is_grounded_and_matched_before_any_label(new):
    backbone = new("graphgpt")
    before = backbone.state_dict()
    backbone.pretrain()
    after = backbone.state_dict()
    moved = {name.partition(".")[0] for name in after if not torch.equal(after[name], before[name])}
    assert moved == {"encoder", "projector"}
    assert [len(backbone.prompt(node).tail[0]) for node in (40, 30, 20)] == [2, 4, 6]
    for lesson in (backbone._matching() for _ in range(30)):
        assert len(lesson.answer) == len(lesson.prompt.tail[0]) - 1
        assert all(title in lesson.prompt.context for title in lesson.answer)


def test_graphclip_learns_to_find_each_subgraphs_summary(graph, quick, models):
    backbone = build(Setup(NodeTask(graph, quick, CLASSES), Config(backbone="graphclip"), models))
    parts, model = [backbone.inputs(node)[0] for node in range(90)], backbone.trained["graph"]
    summaries = backbone._summaries(parts)

    def found():
        vectors = model(Joined.of(parts, backbone.task.node_vectors, backbone.device))
        return (model.match(vectors, summaries).argmax(dim=1).cpu() == torch.arange(90)).sum()

    before = found()
    backbone.pretrain()
    assert found() > 2 * before + 2
