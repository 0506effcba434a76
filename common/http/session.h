#pragma once

#include "common/http/connection.h"
#include "common/http/listener.h"

namespace secateur::http {

// Serves the requests of one connection to a listener, until it ends.
void ServeConnection(Connection& connection, const ListenerOptions& options, const Routes& routes);

}  // namespace secateur::http
