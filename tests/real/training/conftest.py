import pytest


@pytest.fixture(scope="session")
def libraries():
    """In this process, and as quiet as in the trainer's. Only named models are fetched."""
    from huggingface_hub import constants

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        with pytest.MonkeyPatch.context() as while_loading:
            while_loading.setattr(constants, "HF_HUB_OFFLINE", True)
            import bitsandbytes  # noqa: F401
        yield
