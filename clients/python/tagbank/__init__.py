"""Clients for tagbank, a self-hosted image annotation service.

with tagbank.Client("127.0.0.1:50051") as client:
    for label in client.annotate("photo.jpg").labels:
        print(label.name, label.score)
"""

import pkgutil

from ._async_client import AsyncClient
from ._client import Client
from ._connection import Tls
from ._errors import (
    AuthenticationError,
    DeadlineExceededError,
    InvalidArgumentError,
    ModelNotFoundError,
    OverloadedError,
    ServerError,
    TagbankError,
    UnavailableError,
)
from ._images import ImageInput
from ._results import (
    Annotation,
    Explanation,
    FeatureContribution,
    Label,
    Model,
    ModelLabel,
    ObjectContribution,
    Region,
    Result,
    RuleChange,
)
from ._settings import Settings

# Stubs that a program generates from the protos are called tagbank.v1, and must stay importable.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "Annotation",
    "AsyncClient",
    "AuthenticationError",
    "Client",
    "DeadlineExceededError",
    "Explanation",
    "FeatureContribution",
    "ImageInput",
    "InvalidArgumentError",
    "Label",
    "Model",
    "ModelLabel",
    "ModelNotFoundError",
    "ObjectContribution",
    "OverloadedError",
    "Region",
    "Result",
    "RuleChange",
    "ServerError",
    "Settings",
    "TagbankError",
    "Tls",
    "UnavailableError",
]
