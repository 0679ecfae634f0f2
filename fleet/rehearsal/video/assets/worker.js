// Answers every load of a watch page itself, so that the request never reaches the network.
self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", (event) => {
  if (new URL(event.request.url).pathname !== "/watch") return;
  event.respondWith(new Response("A simulated page from a cache", { headers: { "Content-Type": "text/html" } }));
});
