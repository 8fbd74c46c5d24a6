"""Errors as RFC 9457 problem documents."""

from collections.abc import Collection
from typing import NotRequired

from typing_extensions import TypedDict

from diamond_pricer.errors import ColumnReading, Fault, PricerError, Remedy, StockFileError, StoneError

# Each code's HTTP status and title.
KINDS = {
    "invalid_stone": (422, "Invalid stone"),
    "unsupported_stone": (422, "Unsupported stone"),
    "invalid_request": (422, "Invalid request"),
    "unreadable_file": (422, "Unreadable file"),
    "training_failed": (422, "Training failed"),
    "unauthorized": (401, "API key needed"),
    "forbidden": (403, "Forbidden"),
    "unknown_model": (404, "Unknown model"),
    "not_found": (404, "Not found"),
    "method_not_allowed": (405, "Method not allowed"),
    "too_slow": (408, "Request not received in time"),
    "conflict": (409, "Conflict"),
    "too_large": (413, "Too large"),
    "headers_too_large": (431, "Headers too large"),
    "internal_error": (500, "Internal error"),
    "damaged_model": (503, "Damaged model"),
    "busy": (503, "Busy"),
    "not_ready": (503, "Not ready"),
}
MEDIA_TYPE = "application/problem+json"


class Problem(TypedDict):
    """`type` and `code` are stable. `errors` has an entry for each field at fault."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[Fault]
    cause: NotRequired[str]
    remedy: NotRequired[Remedy | None]
    sheet: NotRequired[str | None]
    sheets: NotRequired[list[str]]
    columns: NotRequired[list[ColumnReading]]


class RequestError(PricerError):
    """A request that the service won't take, for a reason of its own and not the stone's."""

    def __init__(self, code: str, detail: str, faults: list[Fault] | None = None) -> None:
        super().__init__(detail)
        self.code, self.faults = code, faults or []


class MethodNotAllowed(RequestError):
    def __init__(self, methods: Collection[str]) -> None:
        self.allowed = ", ".join(sorted({*methods, "HEAD"} if "GET" in methods else methods))
        super().__init__("method_not_allowed", f"This route takes {self.allowed}.")


def invalid_request(field: str | None, code: str, message: str, accepts: str | None) -> RequestError:
    return RequestError("invalid_request", message, [Fault(field=field, code=code, message=message, accepts=accepts)])


def problem_for(error: Exception) -> Problem:
    if not isinstance(error, PricerError) or error.code not in KINDS:
        error = RequestError("internal_error", "The service failed. Its log has the cause, under this request's id.")
    status, title = KINDS[error.code]
    problem = Problem(
        type=f"urn:diamond-pricer:problem:{error.code.replace('_', '-')}",
        title=title,
        status=status,
        code=error.code,
        detail=str(error),
        errors=error.faults if isinstance(error, StoneError | RequestError) else [],
    )
    if isinstance(error, StockFileError):
        problem.update({"cause": error.cause, "remedy": error.remedy, "columns": error.columns})
        problem.update({"sheet": error.sheet, "sheets": list(error.sheets)})
    return problem
