import ssl
from unittest.mock import patch

import pytest

from ratchet.models import ollama
from ratchet.service.client import direct
from ratchet_security.dependencies.api import Api


@pytest.mark.anyio
async def test_a_new_client_does_not_load_the_certificates_again(model, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)

    async def make_each_client():
        await ollama.request("GET", "/api/tags")
        await direct("token").aclose()
        Api(model.url).close()

    await make_each_client()
    with patch("ssl.create_default_context", wraps=ssl.create_default_context) as load:
        await make_each_client()
    load.assert_not_called()
