from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from sitgraph.app.labels.schemas import Training
from sitgraph.app.pages import PageRequest
from sitgraph.app.tables import AnswerKind, Standing
from sitgraph.app.validation import Description, Input, Name, NodeId


class VoteWithdrawal(Input):
    node: NodeId = Field(examples=["post-3"])


class Reading(VoteWithdrawal):
    text_version: int | None = Field(
        default=None, description="Refuse this if the text has been edited since.", examples=[1]
    )


class Decision(Reading):
    label: Name = Field(examples=["spam"])


class VoteCreate(Reading):
    answer: AnswerKind = AnswerKind.LABEL
    label: Name | None = Field(default=None, examples=["spam"])
    note: Description | None = Field(default=None, examples=["Quotes the advert to mock it"])
    seconds: float | None = Field(
        default=None, ge=0, le=10**7, description="How long the answer took.", examples=[4.2]
    )
    saw_guess: bool = Field(default=False, description="Whether the model's answer was shown.")

    @model_validator(mode="after")
    def _label_goes_with_its_answer(self) -> Self:
        if (self.answer == AnswerKind.LABEL) != (self.label is not None):
            raise ValueError("needs either a `label`, or the `answer` skip or escalate")
        return self


class Voted(Training):
    standing: Standing


class VoteState(BaseModel):
    reviewer: str = Field(description="The name of the token.", examples=["night shift"])
    answer: AnswerKind
    label: str | None = Field(description="Null also if its class is retired.", examples=["spam"])
    note: str | None
    saw_guess: bool
    standing: Standing
    text_version: int = Field(examples=[1])
    created_at: datetime


class Votes(BaseModel):
    items: list[VoteState]


class AdjudicationsRequest(PageRequest):
    standing: Literal["disputed", "waiting"] = Field(
        default="disputed", description="`waiting` lists the nodes that lack votes."
    )


class Adjudication(BaseModel):
    node: str = Field(examples=["post-3"])
    text: str = Field(examples=["Watches at half price"])
    metadata: dict[str, Any] | None = Field(examples=[{"thread": "t9"}])
    created_at: datetime | None
    label: str | None = Field(description="A settled label that a vote contests.", examples=[None])
    votes: list[VoteState]


class ReviewerState(BaseModel):
    name: str = Field(examples=["night shift"])
    labels: int = Field(description="As votes, or given directly.", examples=[212])
    skips: int = Field(examples=[3])
    escalations: int = Field(examples=[5])
    seconds: float | None = Field(description="The median for a vote.", examples=[4.2])
    compared: int = Field(description="Others' votes on the same texts.", examples=[180])
    agreement: float | None = Field(description="The share that were the same.", examples=[0.91])
    overruled: int = Field(description="Votes unlike the settled label.", examples=[7])
    last_at: datetime


class Reviewers(BaseModel):
    items: list[ReviewerState]
