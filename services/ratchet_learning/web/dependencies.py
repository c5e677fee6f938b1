"""What the routes and the pages ask FastAPI for."""

from typing import Annotated

from fastapi import Depends, Query, Request

from ratchet.settings.load import Settings
from ratchet_learning.store import Store


def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


StoreOf = Annotated[Store, Depends(_store)]
SettingsOf = Annotated[Settings, Depends(_settings)]
Days = Annotated[int, Query(ge=1, le=36_500)]
