from typing import Annotated

from pydantic import BaseModel, Field

from sitgraph.app.labels.schemas import Training
from sitgraph.app.validation import Descriptions, Input, Name, at_most

_Names = Annotated[list[Name], Field(fail_fast=True), at_most("classes", "classes")]
_Moves = Annotated[dict[Name, Name], at_most("classes", "classes")]


class ClassChange(Input):
    """All of it happens at once."""

    add: _Names = Field(
        default=[], description="A retired class gets its labels back.", examples=[["scam"]]
    )
    rename: _Moves = Field(default={}, description="New names by old.", examples=[{}])
    merge: _Moves = Field(
        default={}, description="For each class that goes, the one that it joins.", examples=[{}]
    )
    retire: _Names = Field(
        default=[], description="Their labelled nodes go back to review.", examples=[[]]
    )
    describe: Descriptions = Field(
        default={}, description="By name after the change; empty text removes one.", examples=[{}]
    )


class Touched(BaseModel):
    labels_renamed: int = Field(examples=[0])
    labels_merged: int = Field(examples=[12])
    labels_reopened: int = Field(description="Those of the retired classes.", examples=[0])
    labels_restored: int = Field(examples=[0])
    predictions: int = Field(description="Those served as a class that goes.", examples=[310])
    webhooks: int = Field(description="Those with a threshold for such a class.", examples=[1])
    rounds: int = Field(description="Kept ones that can no longer be promoted.", examples=[2])


class ClassesChanged(Training):
    classes: list[str] = Field(examples=[["benign", "spam", "scam"]])
    descriptions: dict[str, str] = Field(examples=[{}])
    touched: Touched


class ClassState(BaseModel):
    name: str = Field(examples=["spam"])
    description: str | None = Field(examples=["Unsolicited adverts and scams"])
    labels: int = Field(examples=[12])
    predictions: int = Field(description="Of the served model.", examples=[310])


class ClassList(BaseModel):
    items: list[ClassState]
