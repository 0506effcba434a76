// The network between a browser and a server, as a TCP relay that can fail.
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** `state` is "up", "down", or "one-way": requests then arrive, and their answers are lost. */
export async function startRelay(serverUrl) {
  const target = new URL(serverUrl);
  const sockets = new Set();
  let state = "up";
  const server = createServer((near) => {
    if (state === "down") return near.destroy();
    const far = connect(target.port, target.hostname);
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {});
      socket.on("close", () => {
        sockets.delete(socket);
        near.destroy();
        far.destroy();
      });
    }
    near.pipe(far);
    far.on("data", (bytes) => state === "up" && near.write(bytes));
  });
  await once(server.listen(0, target.hostname), "listening");
  const relay = {
    url: `${target.protocol}//${target.hostname}:${server.address().port}`,
    set(next) {
      state = next;
      if (next !== "one-way") for (const socket of sockets) socket.destroy();
    },
    stop() {
      relay.set("down");
      server.close();
    },
  };
  return relay;
}
