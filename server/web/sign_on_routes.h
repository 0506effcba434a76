#pragma once

#include "common/http/routes.h"

namespace secateur::signon {
class SignOn;
}

namespace secateur::server {

// POST /v1/sign-on/begin and /v1/sign-on/finish, which take no token. `sign_on` is borrowed; if it
// is null they say that single sign-on is not set up.
void AddSignOnRoutes(http::Routes& routes, signon::SignOn* sign_on);

}  // namespace secateur::server
