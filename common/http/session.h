#pragma once

#include "common/http/listener.h"
#include "common/http/wire/connection.h"

namespace secateur::http {

// Serves the requests of one connection to a listener, until it ends.
void ServeConnection(Connection& connection, const ListenerOptions& options, const Routes& routes);

}  // namespace secateur::http
