import gc
import sys
from typing import Annotated

import typer

from qa4ie.cli.options import Model, load_settings
from qa4ie.core.errors import SetupError


def run_server(
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    model: Model = None,
) -> None:
    """Run the HTTP service. It needs no network and no other server.

    qa4ie serve --port 8080

    QA4IE_API_KEY=$(openssl rand -hex 24) qa4ie serve --host 0.0.0.0
    """
    from qa4ie.api.auth import is_loopback

    settings = load_settings(model)
    if not settings.api_key and not is_loopback(host):
        raise SetupError(
            f"Listening on {host or 'all addresses'} requires authentication: set QA4IE_API_KEY, or omit --host."
        )

    gc.disable()  # collections during imports free nothing and take a fifth of the start-up time
    try:
        import uvicorn

        from qa4ie.api.app import create_app
        from qa4ie.core.logs import configure_json_logging
        from qa4ie.pipeline.parallel import ParallelPipeline

        configure_json_logging(settings.log_level)
        app = create_app(ParallelPipeline.load(settings), settings)
        gc.freeze()  # exclude the loaded objects from later collections, which would pause requests
    finally:
        gc.enable()
    # Each tensor operation releases the GIL. At the default interval, a long job would then hold it for 5 ms.
    sys.setswitchinterval(0.0005)
    # Uvicorn's access log would expose paths. The keep-alive timeout exceeds that of a proxy.
    uvicorn.run(app, host=host, port=port, access_log=False, log_config=None, ws="none", timeout_keep_alive=75)
