#pragma once

#include "server/admin/api.h"

// Each adds the RPCs of one service.
namespace secateur::server {

void AddListHandlers(Api& api);
void AddHostHandlers(Api& api);
void AddAccessHandlers(Api& api);
void AddUsageHandlers(Api& api);
void AddPriceHandlers(Api& api);

inline void AddHandlers(Api& api) {
  AddListHandlers(api);
  AddHostHandlers(api);
  AddAccessHandlers(api);
  AddUsageHandlers(api);
  AddPriceHandlers(api);
}

}  // namespace secateur::server
