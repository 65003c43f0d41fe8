"""Starts `qa4ie mcp` and calls a tool, as an AI assistant does. Needs the extra `mcp`."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters


async def main() -> None:
    command = str(Path(sys.executable).with_name("qa4ie"))
    async with Client(StdioServerParameters(command=command, args=["mcp"], env=dict(os.environ))) as client:
        print([tool.name for tool in (await client.list_tools()).tools])
        result = await client.call_tool("extract", {"text": "Marie Curie was born in Warsaw."})
        for fact in result.structured_content["facts"]:
            print(fact["subject"]["name"], "|", fact["relation"], "|", fact["object"]["name"])


asyncio.run(main())
