import asyncio
import json
import re


def ask_on_many_connections(port, stones, connections, each):
    """Opens every connection before any asks. Gives each reply as the stone's place, the status and the body."""
    replies, everyone = [], asyncio.Barrier(connections)

    async def ask(number):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        await everyone.wait()
        for turn in range(each):
            place = (number + turn) % len(stones)
            body = json.dumps(stones[place]).encode()
            writer.write(b"POST /price HTTP/1.1\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            replies.append((place, int(head[9:12]), json.loads(answer)))
        writer.close()
        await writer.wait_closed()

    async def ask_all():
        async with asyncio.timeout(120):
            await asyncio.gather(*map(ask, range(connections)))

    asyncio.run(ask_all())
    return replies
