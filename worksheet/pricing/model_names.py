"""A model's name as harnesses and gateways write it: `openai:chat:gpt-4o`, `vertex_ai/gemini-2.5-pro`."""

import re
from collections.abc import Collection

from worksheet.patterns import regex

_SNAPSHOT = regex(r"[-@]\d{4}-?\d\d-?\d\d$")
_API = regex(r"^(chat|completions?|responses|messages|converse|embeddings?|models)[:/]")
# Other people's names for the providers of the price list.
_PROVIDERS = {
    "azure_ai": "azure",
    "azureai": "azure",
    "azureopenai": "azure",
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "cohere_chat": "cohere",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "google-gla": "google",
    "google-vertex": "google",
    "grok": "x-ai",
    "moonshot": "moonshotai",
    "together_ai": "together",
    "togetherai": "together",
    "vertex": "google",
    "vertex_ai": "google",
    "xai": "x-ai",
}
# Inspect names the maker's API and then the cloud that bills: `openai/azure/gpt-4o`.
_MAKERS = ("openai", "anthropic", "google", "mistral")
_CLOUDS = ("azure", "aws", "google")


def provider_and_model(name: str, providers: Collection[str]) -> tuple[str | None, str]:
    """Who bills for the model, if the name says so, and what they call it."""
    provider, model = _split(name.strip().lower(), providers)
    if provider in _MAKERS:
        cloud, hosted = _split(model, providers)
        if cloud in _CLOUDS:
            provider, model = cloud, hosted
    return provider, _API.sub("", model)


def undated(model: str) -> str:
    """The name without a snapshot's date or `-latest`."""
    return _SNAPSHOT.sub("", model).removesuffix("-latest")


def is_one_model(names: Collection[str]) -> bool:
    """Whether the names are one model's: a request logs the alias, and its reply the dated snapshot."""
    snapshots = {name for name in names if _SNAPSHOT.search(name)}
    return len(snapshots) <= 1 and len({undated(name) for name in names}) <= 1


def _split(name: str, providers: Collection[str]) -> tuple[str | None, str]:
    prefix, *rest = re.split("[:/]", name, maxsplit=1)
    provider = _PROVIDERS.get(prefix, prefix)
    if rest and provider in providers:
        return provider, rest[0]
    return None, name
