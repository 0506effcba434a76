#pragma once

#include <functional>

#include "common/http/message/message.h"
#include "demo/standin/wire.h"

namespace secateur::standin {

// How a server has the provider answer a request, and hands each chunk to `send` when it is due.
// Returns false if the answer broke off.
using Respond =
    std::function<bool(const Request& request, const std::function<void(int status)>& on_status,
                       const http::Send& send)>;

// Accepts an upgrade to the Responses API over WebSocket, with compression if it is offered. The
// connection remembers its responses, so each `response.create` reaches the provider as the POST
// that has the whole history. One with `generate: false` is only remembered.
http::Response AcceptWebSocket(const http::Request& upgrade, Respond respond);

}  // namespace secateur::standin
