from pydantic import BaseModel, Field

from sitgraph.app.predictions.schemas import NodePrediction, Source


class Answer(BaseModel):
    label: str = Field(examples=["spam"])
    confidence: float = Field(examples=[0.71])


class Driver(BaseModel):
    node: str = Field(examples=["post-2"])
    text: str = Field(examples=["Cheap watches, today only"])
    label: str = Field(description="Its label or prediction now.", examples=["spam"])
    source: Source = Field(examples=["expert"])
    share: float = Field(description="Of all the support of its kind.", examples=[0.4])


class Explanation(BaseModel):
    prediction: NodePrediction
    model_answer: Answer = Field(
        description="What is explained: the prediction, unless an expert has overruled it."
    )
    text_alone: Answer | None = Field(
        description="The answer without edges or features; null if that was a class now retired."
    )
    graph_share: float = Field(
        description="The part of the support for the answer that came over edges.", examples=[0.35]
    )
    labelled_nodes: list[Driver] = Field(description="The labels that add most to the answer.")
    neighbours: list[Driver] = Field(description="The neighbours that lean most towards it.")
