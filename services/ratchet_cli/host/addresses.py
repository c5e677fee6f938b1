"""Where `agent up` puts each service, and where n8n finds them."""

from ratchet.settings.load import Settings

SERVICES = ("builder", "judge", "dispatch", "security", "docs", "learning")


def port_of(service: str, settings: Settings) -> int:
    return settings.port + SERVICES.index(service)


def url_of(service: str, settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port_of(service, settings)}"


def dispatch_url(settings: Settings) -> str:
    return settings.dispatch_url or url_of("dispatch", settings)


def docs_url(settings: Settings) -> str:
    return settings.docs_url or url_of("docs", settings)


def learning_url(settings: Settings) -> str:
    return settings.learning_url or url_of("learning", settings)


def with_addresses(settings: Settings) -> Settings:
    """Where n8n sends work. Unless the settings say otherwise, to this machine."""
    addresses = {
        "builders": settings.builders or (url_of("builder", settings),),
        "security_url": settings.security_url or url_of("security", settings),
        "learning_url": learning_url(settings),
    }
    return settings.model_copy(update=addresses)
