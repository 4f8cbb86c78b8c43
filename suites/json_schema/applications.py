"""Twenty schemas as applications write them, with Pydantic or by hand. All are model-written."""

import datetime
import enum
import uuid
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Sentiment(Closed):
    label: Literal["positive", "negative", "neutral"]
    confidence: float = Field(ge=0, le=1)


class Person(BaseModel):
    """Open to other properties, as a model is by default."""

    name: str
    age: int = Field(ge=0, le=120)
    email: str | None = None


class Step(Closed):
    explanation: str
    output: str


class Reasoning(Closed):
    steps: list[Step]
    final_answer: str


class Priority(str, enum.Enum):
    LOW = "low"
    HIGH = "high"


class Ticket(Closed):
    title: str = Field(max_length=40)
    priority: Priority = Field(Priority.LOW, description="How urgent it is")
    tags: set[Literal["bug", "docs", "ui"]]


class Event(Closed):
    id: uuid.UUID
    day: datetime.date
    participants: list[str] = Field(min_length=1, max_length=4)


class Cat(Closed):
    kind: Literal["cat"]
    lives: int


class Dog(Closed):
    kind: Literal["dog"]
    barks: bool


class Owner(Closed):
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]


class Tree(Closed):
    value: int
    children: list["Tree"] = []


class Box(Closed):
    label: Literal["car", "person"]
    corners: tuple[int, int, int, int]


class Scores(Closed):
    by_name: dict[str, float]


class Address(Closed):
    zip: str = Field(pattern=r"^\d{5}$")
    country: str = Field(pattern="^[A-Z]{2}$")


class Line(Closed):
    sku: str
    quantity: int = Field(gt=0)
    price: float = Field(ge=0)


class Invoice(Closed):
    lines: list[Line]
    paid: bool
    note: str | None


class Grade(Closed):
    score: int = Field(ge=1, le=5)
    reason: str


def closed(required=None, **properties):
    required = list(properties) if required is None else required
    rest = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties, **rest}


STRING = {"type": "string"}
MODELS = (Sentiment, Person, Reasoning, Ticket, Event, Owner)
MODELS += (Tree, Box, Scores, Address, Invoice, Grade)
SCHEMAS = {model.__name__: model.model_json_schema() for model in MODELS} | {
    "weather": closed(["city"], city=STRING, unit={**STRING, "enum": ["celsius", "fahrenheit"]}),
    "search": closed(query=STRING, limit={"type": ["integer", "null"]}),
    "choice": {**STRING, "enum": ["A", "B", "C", "D"]},
    "keywords": {"type": "array", "items": STRING, "minItems": 1, "maxItems": 5},
    "place": closed(
        latitude={"type": "number", "minimum": -90, "maximum": 90},
        longitude={"type": "number", "minimum": -180, "maximum": 180},
    ),
    "zod": {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **closed(first={"$ref": "#/definitions/flag"}, second={"$ref": "#/definitions/flag"}),
        "definitions": {"flag": {"type": "boolean"}},
    },
    "action": closed(
        action={
            "anyOf": [
                closed(name={"const": "click"}, x={"type": "integer"}, y={"type": "integer"}),
                closed(name={"const": "type"}, text=STRING),
            ]
        }
    ),
    "translation": closed(language={"enum": ["français", "日本語"]}, text=STRING),
}
