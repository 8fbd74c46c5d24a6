"""The API reference. A stone's schema comes from the declaration of its fields."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from diamond_pricer.api.problems import KINDS, MEDIA_TYPE, Problem, RequestError, problem_for
from diamond_pricer.errors import StoneError
from diamond_pricer.pricing.answers import CutGrade, Explanation, Quote
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.stones.fields import ID, INPUTS, LONGEST_ID
from diamond_pricer.stones.grades import YES_NO
from diamond_pricer.stones.kinds import Grade, Number, Task, Text
from diamond_pricer.stones.rules import REQUIRED

Schema = dict[str, Any]

MODEL_ABOUT = "`NAME` or `NAME:VERSION`. By default, the live model."
_STONE = {"id": "A-7", "carat": 0.9, "color": "G", "clarity": "VS2", "cut": "Ideal", "depth": 61.8, "table": 57}
_INVALID = _STONE | {"color": "GG"}
# No model prices a treated stone, and the cut model grades only rounds.
_UNSUPPORTED = _STONE | {"id": "A-8", "shape": "oval", "treated": True}
_STONE_PROBLEMS = ("invalid_stone", "unsupported_stone", "invalid_request", "unknown_model", "damaged_model")
_MODEL = {"name": "model", "in": "query", "description": MODEL_ABOUT, "schema": {"type": "string"}}
_WHAT_IF = {
    "name": "what_if",
    "in": "query",
    "description": "The stones are made up, as for a price grid: leave them out of the stone and drift metrics.",
    "schema": {"type": "boolean"},
}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def problems(*codes: str, guarded: bool = True) -> dict[int | str, Schema]:
    """A route's error responses. A guarded route may also want a key, or be busy."""
    responses: dict[int | str, Schema] = {}
    for code in (*codes, *(("unauthorized", "busy") if guarded else ())):
        status, title = KINDS[code]
        response = responses.setdefault(status, {"content": {MEDIA_TYPE: {"schema": _ref("Problem"), "examples": {}}}})
        response["description"] = " or ".join(filter(None, (response.get("description"), title)))
        response["content"][MEDIA_TYPE]["examples"][code] = {"value": problem_for(RequestError(code, f"{title}."))}
    return responses


def _field_schema(field: Grade | Number | Text) -> Schema:
    about = f"{field.about} Give {field.accepts}."
    if isinstance(field, Number):
        return {"type": ["number", "string", "null"], "description": f"{about} 0 means unknown."}
    if isinstance(field, Grade):
        takes_boolean = all(field.scale.rank(answer) is not None for answer in YES_NO.names)
        types = ["string", "boolean", "null"] if takes_boolean else ["string", "null"]
        return {"type": types, "description": f"{about} The trade's spellings are understood."}
    if field is ID:
        return {"type": ["string", "integer", "null"], "maxLength": LONGEST_ID, "description": about}
    return {"type": ["string", "null"], "description": about}


def _stone_schema(task: Task) -> Schema:
    fields = {name: _field_schema(field) for name, field in INPUTS.items()}
    # These can't be null. `color` is not among them, since a fancy colour may take its place.
    required = {name: fields[name] | {"type": fields[name]["type"][:-1]} for name in REQUIRED[task] if name != "color"}
    return {"type": "object", "properties": fields | required, "required": [*required], "additionalProperties": False}


def _listed(key: str, item: Schema) -> Schema:
    return {"type": "object", "properties": {key: {"type": "array", "items": item}}, "required": [key]}


def _operation(summary: str, body: Schema, request: Any, answer: Schema, example: Any, refusals: Schema) -> Schema:
    responses = problems(*_STONE_PROBLEMS, "too_large", "too_slow")
    responses[422]["content"][MEDIA_TYPE]["examples"] |= refusals
    content = {"application/json": {"schema": answer, "example": example}}
    responses[200] = {"description": "The answer.", "content": content}
    return {
        "tags": ["Stones"],
        "summary": summary,
        "operationId": summary.lower().replace(" ", "_"),
        "parameters": [_MODEL],
        "requestBody": {"required": True, "content": {"application/json": {"schema": body, "example": request}}},
        "responses": {str(status): responses[status] for status in sorted(responses)},
    }


def _stone_paths(pricer: Pricer) -> Schema:
    """The examples are real answers of the models that a new installation serves."""
    price, grade = partial(pricer.price, model="bundled-market"), partial(pricer.cut_class, model="bundled-cut")
    paths: Schema = {}
    for path, verb, stone, answer, ask in (
        ("/price", "Price", _ref("Stone"), _ref("Quote"), price),
        ("/cut-class", "Grade", _ref("StoneToGrade"), _ref("CutGrade"), grade),
    ):
        example, refusals = ask(_STONE), _refusals(ask)
        paths[path] = {"post": _operation(f"{verb} a stone", stone, _STONE, answer, example, refusals)}
        failed = {"type": "object", "properties": {"error": _ref("Problem")}, "required": ["error"]}
        body, results = _listed("stones", stone), _listed("results", {"anyOf": [answer, failed]})
        shown = {"results": [example, {"error": refusals["unsupported_stone"]["value"]}]}
        many = _operation(f"{verb} many stones", body, {"stones": [_STONE, _UNSUPPORTED]}, results, shown, {})
        paths[f"{path}/batch"] = {"post": many | {"parameters": [_MODEL, _WHAT_IF]}}
    explained = pricer.explain(_STONE, "bundled-market")
    explained["by_weight"] = explained["by_weight"][:2]
    explain = _operation("Explain a price", _ref("Stone"), _STONE, _ref("Explanation"), explained, _refusals(price))
    paths["/price"]["get"] = _by_address(paths["/price"]["post"])
    return paths | {"/explain": {"post": explain}}


def _refusals(ask: Callable[[Schema], object]) -> Schema:
    examples = {}
    for stone in (_INVALID, _UNSUPPORTED):
        try:
            ask(stone)
        except StoneError as error:
            examples[error.code] = {"value": problem_for(error)}
    return examples


def _by_address(post: Schema) -> Schema:
    """The same operation, with the stone in the query string."""
    stone, parameters = _stone_schema("price"), []
    for name, field in stone["properties"].items():
        parameter = {"name": name, "in": "query", "description": field["description"]}
        parameter |= {"required": name in stone["required"], "schema": {"type": field["type"][0]}}
        parameters.append(parameter | ({"example": _STONE[name]} if name in _STONE else {}))
    names = {"summary": "Price a stone by address", "operationId": "price_by_address"}
    return {**names, "tags": post["tags"], "parameters": [*parameters, _MODEL], "responses": post["responses"]}


def describe(app: FastAPI, pricer: Pricer) -> Schema:
    document = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    document["paths"] = _stone_paths(pricer) | document["paths"]
    answers = TypeAdapter(tuple[Quote, CutGrade, Explanation, Problem])
    components = document["components"]
    components["schemas"] |= answers.json_schema(ref_template=_ref("{model}")["$ref"])["$defs"]
    components["schemas"] |= {"Stone": _stone_schema("price"), "StoneToGrade": _stone_schema("cut")}
    key = {"type": "http", "scheme": "bearer", "description": "If the service has keys."}
    components["securitySchemes"] = {"key": key}
    # The server's address is relative, so that the reference works behind any path prefix.
    return document | {"security": [{}, {"key": []}], "servers": [{"url": "./"}]}
