"""An aiohttp handler that awaits for 40 ms and computes for 20.

It prints the share of its own time that it spent awaiting.
"""

import asyncio
import time

import aiohttp
from aiohttp import web

spent = {"awaiting": 0.0, "computing": 0.0}


async def query_database():
    await asyncio.sleep(0.04)


def render():
    end = time.perf_counter() + 0.02
    while time.perf_counter() < end:
        pass


async def handle(request):
    start = time.perf_counter()
    await query_database()
    middle = time.perf_counter()
    render()
    spent["awaiting"] += middle - start
    spent["computing"] += time.perf_counter() - middle
    return web.Response(text="done")


async def main():
    application = web.Application()
    application.router.add_get("/", handle)
    runner = web.AppRunner(application)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    address = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    async with aiohttp.ClientSession() as client:
        for _ in range(15):
            async with client.get(address) as response:
                await response.text()
    await runner.cleanup()
    print(spent["awaiting"] / sum(spent.values()))


asyncio.run(main())
