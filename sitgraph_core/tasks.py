"""What a backbone is asked about: nodes, or pairs of nodes. Both are numbered subjects to it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

from torch import Tensor

from sitgraph_core import student
from sitgraph_core.class_names import class_texts
from sitgraph_core.examples import Examples, Head
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.neighbours import Neighbours
from sitgraph_core.quick import QuickModel
from sitgraph_core.views import Views


class Quick(Protocol):
    """A closed-form model: logits = x @ weight + bias, with a row of `x` for each subject."""

    labels: Labels
    view_scale: Tensor
    weight: Tensor
    bias: Tensor

    @property
    def x(self) -> Tensor: ...

    @property
    def probabilities(self) -> Tensor: ...

    @property
    def weights_by_name(self) -> dict[str, float]: ...


class Task(ABC):
    """It holds the known labels and the visible edges, and a backbone sees nothing else.

    `question` opens a prompt, `answers` are the classes in a prompt's words, and `sentences`
    describe them.
    """

    ends_per_subject: int
    question: str
    answers: Sequence[str]
    sentences: Sequence[str]

    def __init__(self, graph: Graph, views: Views, quick: Quick) -> None:
        self.graph, self.views, self.quick, self.labels = graph, views, quick, quick.labels

    def __len__(self) -> int:
        return len(self.quick.x)

    @property
    def is_link(self) -> bool:
        return self.ends_per_subject == 2

    @cached_property
    def node_vectors(self) -> Tensor:
        """Each node's own text and words, untouched by any edge: [num_nodes, dim]."""
        return self.views.x[:, self.views.columns(("text", "words"))]

    def around(self, subject: int) -> tuple[Sequence[int], Neighbours]:
        """The subject's node or two nodes, and the graph as it may see it: without its own edge."""
        ends = self.ends(subject)
        return ends, self.graph.neighbours.hiding(ends)

    @abstractmethod
    def ends(self, subject: int) -> Sequence[int]: ...

    @property
    @abstractmethod
    def unlabelled_graph(self) -> Neighbours:
        """The edges that a label-free stage may learn by heart."""

    @abstractmethod
    def student(self, examples: Examples) -> Head:
        """What labels and pseudo-labels together teach in closed form."""

    def coded(self, labels: Labels) -> Labels:
        """With each subject under the number that it is stored by, which outlasts this task."""
        return labels

    def numbered(self, labels: Labels) -> Labels:
        """The reverse of `coded`, for the subjects that this task has."""
        return labels


class NodeTask(Task):
    ends_per_subject = 1
    question = "Classify the text as one of:"
    quick: QuickModel

    def __init__(
        self,
        graph: Graph,
        quick: QuickModel,
        classes: Sequence[str],
        descriptions: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(graph, quick.views, quick)
        self.answers, self.sentences = classes, class_texts(classes, descriptions or {})

    def ends(self, subject: int) -> Sequence[int]:
        return (subject,)

    @property
    def unlabelled_graph(self) -> Neighbours:
        return self.graph.neighbours

    def student(self, examples: Examples) -> Head:
        return student.learn(self.quick, examples)
